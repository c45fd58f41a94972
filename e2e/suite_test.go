package e2e_test

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/tardy/tardy/harness"
)

var (
	seeds = flag.Int("seeds", 2, "how many seeds to run each incident with")
	busy  = flag.Bool("busy", false, "keep every core busy with other work while the incidents run")

	// root is the repository's, and assets the folder of the Kubernetes binaries.
	root, assets string
)

// patience only bounds a test that would otherwise hang. Nothing is asserted about speed.
const patience = 5 * time.Minute

func TestE2E(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(patience)
	RunSpecs(t, "e2e")
}

var _ = SynchronizedBeforeSuite(func() {
	build := exec.Command("go", "build", "-o", "bin/", "./cmd/tardy", "./fixtures/...")
	build.Dir = ".."
	output, err := build.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
}, func(ctx SpecContext) {
	var err error
	root, err = filepath.Abs("..")
	Expect(err).NotTo(HaveOccurred())
	assets, err = harness.Setup(ctx, "", nil)
	Expect(err).NotTo(HaveOccurred())
})

func command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(root, "bin", "tardy"), args...)
	cmd.Dir, cmd.Env = dir, os.Environ()
	return cmd
}

func start(cmd *exec.Cmd) *gexec.Session {
	GinkgoHelper()
	session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait(patience) })
	return session
}

// tardy runs the command in a folder, to its end.
func tardy(dir string, args ...string) *gexec.Session {
	GinkgoHelper()
	session := start(command(dir, args...))
	<-session.Exited
	return session
}

// outcome is what tardy run gave.
type outcome struct {
	harness.Result
	status int
	out    string
}

func run(dir string, args ...string) outcome {
	GinkgoHelper()
	o := outcome{out: GinkgoT().TempDir()}
	session := tardy(dir, append([]string{"run", "--json", "--out", o.out}, args...)...)
	o.status = session.ExitCode()
	Expect(json.Unmarshal(session.Out.Contents(), &o.Result)).To(Succeed(), "%s", session.Err.Contents())
	Expect(o.Trials).To(HaveLen(o.Planned), "%s", session.Err.Contents())
	return o
}

func (o outcome) trial(scenario string) harness.Trial {
	GinkgoHelper()
	i := slices.IndexFunc(o.Trials, func(t harness.Trial) bool { return t.Scenario == scenario })
	Expect(i).NotTo(Equal(-1), "there is no trial of %s", scenario)
	return o.Trials[i]
}

func (o outcome) file(scenario, name string) string {
	GinkgoHelper()
	return read(filepath.Join(o.out, o.trial(scenario).Dir, name))
}

// judgesOf returns the judges that found something, each once.
func judgesOf(t harness.Trial) []string {
	judges := []string{}
	for _, finding := range t.Findings {
		judges = append(judges, finding.Judge)
	}
	return slices.Compact(judges)
}

func read(path string) string {
	GinkgoHelper()
	data, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	return string(data)
}

// folder makes a temporary folder with the files, all executable.
func folder(files map[string]string) string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	for name, content := range files {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755)).To(Succeed())
	}
	return dir
}

// header starts a scenario.
func header(name string) string { return "apiVersion: tardy/v1\nkind: Scenario\nname: " + name + "\n" }
