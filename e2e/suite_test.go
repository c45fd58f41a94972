package e2e_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/tardy/tardy/e2e/internal/incidents"
	"github.com/tardy/tardy/harness"
)

var (
	seeds = flag.Int("seeds", 2, "how many seeds to run each incident with")
	busy  = flag.Bool("busy", false, "keep every core busy with other work while the incidents run")

	nightly = flag.Bool("nightly", false, "run the long campaigns too")
	repeats = flag.Int("repeats", 20, "how many seeds they run a scenario with whose verdict must never vary")
	budget  = flag.String("budget", "10m", "how long they explore a program in which nothing new should be found")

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
	static := exec.Command("go", "build", "-o", "../bin/", "./internal/podtool")
	static.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=") // make test-race sets -race there, which needs cgo
	output, err = static.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
}, func(ctx SpecContext) {
	var err error
	root, err = filepath.Abs("..")
	Expect(err).NotTo(HaveOccurred())
	assets, err = harness.Setup(ctx, "", nil)
	Expect(err).NotTo(HaveOccurred())
	// So that no result depends on the version of this machine's kubectl.
	Expect(os.Setenv("PATH", assets+":"+os.Getenv("PATH"))).To(Succeed())
})

func command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(root, "bin", "tardy"), args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GITHUB_ACTIONS=")
	return cmd
}

func start(cmd *exec.Cmd) *gexec.Session {
	GinkgoHelper()
	shown := io.Writer(GinkgoWriter)
	if slices.Contains(cmd.Args, "--json") {
		shown = nil // all that it holds is on standard error too
	}
	session, err := gexec.Start(cmd, shown, GinkgoWriter)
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

// outcome is what a command gave.
type outcome struct {
	harness.Result
	status    int
	out, said string
}

func run(dir string, args ...string) outcome {
	GinkgoHelper()
	o := do(dir, "run", args...)
	Expect(o.Trials).To(HaveLen(o.Planned), o.said)
	return o
}

// do runs any of the commands that give a result.
func do(dir, verb string, args ...string) outcome {
	GinkgoHelper()
	o := outcome{out: GinkgoT().TempDir()}
	session := tardy(dir, append([]string{verb, "--json", "--out", o.out}, args...)...)
	o.status = session.ExitCode()
	o.said = string(session.Err.Contents())
	Expect(json.Unmarshal(session.Out.Contents(), &o.Result)).To(Succeed(), "%s", session.Err.Contents())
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

var caughtBy, judgesOf = incidents.CaughtBy, incidents.JudgesOf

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

// skipLoudly says what is left out even when go test shows nothing else, by a file that make test prints.
func skipLoudly(what, why string) {
	GinkgoHelper()
	file, err := os.OpenFile(filepath.Join(root, "bin", "skipped"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	Expect(err).NotTo(HaveOccurred())
	_, err = fmt.Fprintf(file, "SKIPPED %s: %s\n", what, why)
	Expect(errors.Join(err, file.Close())).To(Succeed())
	Skip(why)
}

var _ = BeforeEach(func() {
	if slices.Contains(CurrentSpecReport().Labels(), "nightly") {
		onlyNightly()
	}
})

// onlyNightly skips a long spec. One that calls it in place of having the label needs its own job in the nightly workflow.
func onlyNightly() {
	if !*nightly {
		Skip("make nightly runs this")
	}
}

func needsNamespaces() {
	GinkgoHelper()
	output, err := exec.Command("unshare", "--user", "--map-root-user", "--mount", "true").CombinedOutput()
	if err != nil {
		skipLoudly(CurrentSpecReport().FullText(), fmt.Sprintf("it needs a mount namespace (%v %s)", err, bytes.TrimSpace(output)))
	}
}
