//go:build kind

package kind_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/spec"
)

// waitingPod has a pod, and a gate that shows its own rights and then waits.
const waitingPod = `apiVersion: tardy/v1
kind: Scenario
name: waiting
timeout: 1h
images: {busybox: host}
setup:
  - {apiVersion: v1, kind: Pod, metadata: {name: idle, namespace: default}, spec: {containers: [{name: c, image: busybox, command: [sleep, "3600"]}]}}
steps:
  - wait: {object: pods/default/idle, condition: Ready}
  - timeout: 1h
    run: 'echo "waiting as $(id -u) with $(grep CapEff /proc/self/status | cut -f 2) and [$(ls /run | grep docker)]"; sleep 3600'
`

var _ = Describe("with --container=always, a user who is not root", Label("container"), Ordered, ContinueOnFailure, func() {
	const anyUser = 4242
	var home string
	var credential *syscall.Credential
	uid := cmp.Or(os.Getuid(), anyUser)

	// The user's home has a checkout and a cache, and a name that has to be quoted for a shell and for --mount.
	BeforeAll(func() {
		var err error
		home, err = os.MkdirTemp("", "a user's,home")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(os.RemoveAll, home)
		GinkgoT().Setenv("USERS_HOME", home)
		Expect(os.WriteFile(filepath.Join(home, "waiting.yaml"), []byte(waitingPod), 0o644)).To(Succeed())
		shell(Default, `mkdir -p "$USERS_HOME/.cache/tardy" && cp -RL "$(bin/tardy setup)" "$USERS_HOME/.cache/tardy" &&
			tar -ch go.mod bin/tardy bin/copier bin/applier bin/restrictor bin/authzapi scenarios e2e/kind/testdata | tar -xC "$USERS_HOME"`)
		if os.Getuid() == 0 {
			socket, err := os.Stat("/var/run/docker.sock")
			Expect(err).NotTo(HaveOccurred())
			credential = &syscall.Credential{Uid: anyUser, Gid: anyUser, Groups: []uint32{socket.Sys().(*syscall.Stat_t).Gid}}
			shell(Default, fmt.Sprintf(`chown -R %d:%[1]d "$USERS_HOME"`, anyUser))
		}
	})

	tardy := func(args ...string) *gexec.Session {
		GinkgoHelper()
		command := exec.Command(filepath.Join(home, "bin", "tardy"), append(args, "--time-scale", cmp.Or(os.Getenv("TARDY_TIME_SCALE"), "1"))...)
		command.Dir, command.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
		command.SysProcAttr = &syscall.SysProcAttr{Credential: credential, Setpgid: true}
		session, err := gexec.Start(command, GinkgoWriter, GinkgoWriter)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { session.Interrupt().Wait() })
		return session
	}
	resultOf := func(session *gexec.Session, status int) (result harness.Result) {
		GinkgoHelper()
		Expect(session.Wait()).To(gexec.Exit(status))
		Expect(json.Unmarshal(session.Out.Contents(), &result)).To(Succeed())
		return result
	}
	// containerOf returns the state of the one that the session has announced, or "" once that is gone.
	containerOf := func(session *gexec.Session) string {
		GinkgoHelper()
		said := regexp.MustCompile(`^tardy: running in the docker container (\S+), since --container is always\n`).FindSubmatch(session.Err.Contents())
		Expect(said).NotTo(BeNil())
		return shell(Default, "docker ps --all --format '{{.State}}' --filter name="+string(said[1]))
	}

	It("replays a finding that has pods, and owns the results", func() {
		found := resultOf(tardy("run", "scenarios/pods/2-init-container.yaml", "--set", "build=flawed", "--seed", "1", "--container=never", "--json"), 1)
		session := tardy("replay", filepath.Join("tardy-out", found.Trials[0].Dir), "--container=always", "--out", "replayed", "--json")
		replayed := resultOf(session, 1)
		Expect(replayed.Replay.CameBack).To(Equal(1))
		Expect(containerOf(session)).To(BeEmpty())
		Expect(filepath.Join(home, "replayed", "report.html")).To(BeARegularFile())
		Expect(filepath.Join(home, "replayed", replayed.Trials[0].Dir, "plan.yaml")).To(BeARegularFile())
		Expect(filepath.Walk(home, func(path string, info fs.FileInfo, err error) error {
			Expect(err).NotTo(HaveOccurred())
			Expect(info.Sys()).To(HaveField("Uid", BeEquivalentTo(uid)), path)
			return nil
		})).To(Succeed())
	})

	It("gets the message and the exit status of bad input", func() {
		session := tardy("run", "missing.yaml", "--container=always").Wait()
		Expect(session).To(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say("running in the docker container .*\nmissing.yaml: "))
	})

	It("has no capability and no socket there, and leaves no container behind after Ctrl-C", func() {
		session := tardy("run", "waiting.yaml", "--container=always", "--verbose", "--out", "interrupted")
		said := func() []byte { return append(session.Out.Contents(), session.Err.Contents()...) }
		Eventually(func() bool { return regexp.MustCompile(`waiting as \d`).Match(said()) || session.ExitCode() >= 0 }).Should(BeTrue())
		Expect(string(said())).To(ContainSubstring("waiting as %d with 0000000000000000 and []", uid))
		Expect(containerOf(session)).To(Equal("running\n"))
		Expect(syscall.Kill(-session.Command.Process.Pid, syscall.SIGINT)).To(Succeed())
		Expect(session.Wait()).To(gexec.Exit(130))
		Expect(session.Err).To(gbytes.Say("tardy: interrupted\n$"))
		Expect(containerOf(session)).To(BeEmpty())
	})

	It("nor after SIGKILL", func() {
		session := tardy("run", "waiting.yaml", "--container=always", "--out", "killed")
		Eventually(session.Err).Should(gbytes.Say("starting the control plane"))
		Expect(containerOf(session)).To(Equal("running\n"))
		Expect(syscall.Kill(-session.Command.Process.Pid, syscall.SIGKILL)).To(Succeed())
		Eventually(containerOf).WithArguments(session).Should(BeEmpty())
	})

	It("is reached by kind's nodes", Label("nodes"), func() {
		session := tardy("run", "scenarios/incidents/3-unserved-authorization-api.yaml", "--container=always", "--seed", "1", "--json", "--cluster", "kind",
			"--kind-config", "e2e/kind/testdata/kind.yaml", "--kind-image", os.Getenv("TARDY_KIND_IMAGE"))
		Expect(resultOf(session, 0).Trials).To(HaveExactElements(spec.Pass()))
		Expect(containerOf(session)).To(BeEmpty())
	})
})
