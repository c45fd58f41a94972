package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"sigs.k8s.io/yaml"
)

var _ = Describe("the GitHub action", func() {
	type step struct {
		ID, Uses, Run string
		With          struct{ Path string }
	}
	var steps []step
	BeforeEach(func() {
		var action struct{ Runs struct{ Steps []step } }
		Expect(yaml.Unmarshal([]byte(read(filepath.Join(root, "action.yml"))), &action)).To(Succeed())
		steps = action.Runs.Steps
	})

	// begin runs the action's main step as a runner does, with a script in the place of Tardy.
	begin := func(script string, env ...string) *gexec.Session {
		temporary := GinkgoT().TempDir()
		bash := func(id string) *exec.Cmd {
			var written step
			Expect(steps).To(ContainElement(HaveField("ID", id), &written))
			cmd := exec.Command("bash", "-e", filepath.Join(folder(map[string]string{"step": written.Run + "\n"}), "step"))
			cmd.Env = append(os.Environ(), "RUNNER_TEMP="+temporary, "GITHUB_ACTION_PATH="+root, "GITHUB_OUTPUT="+temporary+"/output", "RUNNER_ENVIRONMENT=")
			cmd.Env = append(cmd.Env, env...)
			return cmd
		}
		Expect(bash("runner").Run()).To(Succeed())
		built := filepath.Join(temporary, "tardy-cache", "bin", strings.TrimPrefix(strings.TrimSpace(read(temporary+"/output")), "digest="))
		Expect(os.CopyFS(built, os.DirFS(folder(map[string]string{"tardy": "#!/bin/sh\n" + script})))).To(Succeed())
		return start(bash("run"))
	}

	DescribeTable("tells Tardy of a cancelled job, and waits for its report", func(signal syscall.Signal) {
		session := begin("trap 'echo reported; exit 130' INT TERM; echo running; while kill -0 $PPID; do sleep 0.05; done")
		Eventually(session.Out).Should(gbytes.Say("running"))
		Eventually(session.Signal(signal)).Should(gexec.Exit(130))
		Expect(session.Out).To(gbytes.Say("reported"))
	}, Entry("by SIGINT", syscall.SIGINT), Entry("by SIGTERM", syscall.SIGTERM))

	It("ends with Tardy's exit status", func() { Eventually(begin("exit 3")).Should(gexec.Exit(3)) })

	DescribeTable("allows user namespaces, and runs Tardy even if that is denied,", func(runner, sysctl, want string) {
		tools := folder(map[string]string{"sysctl": "#!/bin/sh\n" + sysctl, "sudo": "#!/bin/sh\necho sudo $*; exit 1"})
		session := begin("echo ran", "RUNNER_ENVIRONMENT="+runner, "PATH="+tools+":"+os.Getenv("PATH"))
		Eventually(session).Should(gexec.Exit(0))
		Expect(string(session.Out.Contents())).To(Equal(want + "ran\n"))
	},
		Entry("on a hosted runner that forbids them", "github-hosted", "echo 1", "sudo -n sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\n"),
		Entry("but not on one that allows them", "github-hosted", "echo 0", ""),
		Entry("nor on one without that setting", "github-hosted", "exit 255", ""),
		Entry("nor on somebody's own machine", "self-hosted", "echo 1", ""),
	)

	It("gives explore the log and the tests' command as one argument each, and does not resume then", func() {
		session := begin(`printf '<%s>' "$@"`, "INPUT_COMMAND=explore", "INPUT_RESUME=true", "INPUT_LIKE=a job.log", "INPUT_TEST=go test $(echo ./e2e)\nexit")
		Eventually(session).Should(gexec.Exit(0))
		Expect(string(session.Out.Contents())).To(Equal("<explore><--like=a job.log><--test=go test $(echo ./e2e)\nexit>"))
	})

	It("caches the binaries, and no image", func() {
		cached := func(path string) (count int) {
			for _, s := range steps {
				for pattern := range strings.Lines(strings.ReplaceAll(s.With.Path, "${{ runner.temp }}/", "")) {
					pattern = strings.TrimSpace(pattern)
					if strings.HasPrefix(s.Uses, "actions/cache/") && (must(filepath.Match(pattern, path)) || strings.HasPrefix(path, pattern+"/")) {
						count++
					}
				}
			}
			return count
		}
		Expect(cached("tardy-cache/bin/digest/tardy")).To(Equal(2), "it is restored and saved")
		Expect(cached("tardy-cache/kubernetes/kubernetes-1.34.3-linux-amd64")).To(Equal(2), "it is restored and saved")
		Expect(cached("tardy-cache/kubernetes/image-0123abcd")).To(BeZero())
	})
})
