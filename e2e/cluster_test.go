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
)

var _ = Describe("tardy cluster", Label("cluster"), func() {
	// stayUp starts it in a process group of its own, as a shell does. Its temporary files go into a folder of their own.
	stayUp := func(dir string, args ...string) (session *gexec.Session, temporary string) {
		GinkgoHelper()
		temporary = must(os.MkdirTemp("", "t"))
		DeferCleanup(os.RemoveAll, temporary)
		cmd := command(dir, append([]string{"cluster"}, args...)...)
		cmd.Env = append(cmd.Env, "TMPDIR="+temporary)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		session = start(cmd)
		Eventually(session).Should(gbytes.Say("^export KUBECONFIG=" + temporary + ".*\n"))
		return session, temporary
	}

	It("has the scenario's faults, stays up after a step has failed, and leaves nothing when it is stopped", func() {
		dir := folder(map[string]string{"s.yaml": header("kept") + `clock: skip
setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: ca, namespace: default}}]
steps: [{name: broken, run: exit 3}]
faults: [{late: configmaps/default/ca, until: {missed: 1, atMost: 1h}}]`})
		session, temporary := stayUp(dir, "s.yaml", "--kubeconfig", "config")
		link := filepath.Join(dir, "config")
		get := func() ([]byte, error) {
			return exec.Command("kubectl", "--kubeconfig", link, "--cache-dir", filepath.Join(dir, "cache"), "get", "configmap", "ca").CombinedOutput()
		}
		said, _ := get()
		Expect(string(said)).To(ContainSubstring("NotFound"))
		Eventually(get).Should(ContainSubstring("ca "))
		Eventually(session.Err).Should(gbytes.Say(`(?s)has the real clock.*the step broken has failed.*The cluster is up.*user: .*configmaps/default/ca`))
		Eventually(session.Terminate()).Should(gexec.Exit(0))
		Expect(os.ReadDir(temporary)).To(BeEmpty())
		Expect(os.Lstat(link)).Error().To(MatchError(os.ErrNotExist))
		Expect(read(filepath.Join(dir, "tardy-out/kept-seed1/trace.jsonl"))).To(ContainSubstring(`"program":"user"`))
	})

	It("cleans up even when its whole process group is killed", func() {
		session, temporary := stayUp(folder(nil))
		Expect(os.ReadDir(temporary)).NotTo(BeEmpty())
		Expect(syscall.Kill(-session.Command.Process.Pid, syscall.SIGKILL)).To(Succeed())
		Eventually(os.ReadDir).WithArguments(temporary).Should(BeEmpty())
	})

	It("runs a command against it and ends with that one's status, and outlives a pod that cannot run", func() {
		needsNamespaces()
		dir := folder(map[string]string{"s.yaml": header("used") + "steps: [{run: touch ran}]", "idle.yaml": `{apiVersion: v1, kind: Pod, metadata: {name: idle, namespace: default},
  spec: {containers: [{name: c, image: unmapped}]}}`})
		session := tardy(dir, "cluster", "s.yaml", "--no-steps", "-f", "idle.yaml", "--image", "busybox=host", "--", "sh", "-ec", `
			kubectl run typo --image busybox --command -- no-such-command
			kubectl wait pod/typo --timeout 5m --for 'jsonpath={.status.containerStatuses[0].state.waiting.reason}=RunContainerError'
			exit 7`)
		Expect(session).To(gexec.Exit(7))
		Expect(session.Err).To(gbytes.Say("nothing runs in the containers with these images.*: unmapped\n"))
		Expect(filepath.Join(dir, "ran")).NotTo(BeAnExistingFile())
	})

	DescribeTable("refuses before it starts anything", func(says string, args ...string) {
		dir := folder(map[string]string{"taken": "mine"})
		session := tardy(dir, append([]string{"cluster"}, args...)...)
		Expect(session).To(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say(says))
		Expect(os.ReadDir(dir)).To(HaveLen(1))
		Expect(read(filepath.Join(dir, "taken"))).To(Equal("mine"))
	},
		Entry("a file that is there as the kubeconfig", "taken is there already", "--kubeconfig", "taken"),
		Entry("a kubeconfig in no folder", "no such file", "--kubeconfig", "nowhere/config"),
		Entry("the skipping clock", "leave out --clock", "--clock", "skip"),
		Entry("a command that is not there", "not found", "--", "no-such-command"),
		Entry("a step that it is to leave out", "--apply adds a step", "--no-steps", "--apply", "taken"),
	)
})

var _ = It("keeps exec and port-forward open while the clock skips", Label("clock"), func(ctx SpecContext) {
	needsSkipping(ctx)
	needsNamespaces()
	// Each silence is longer than the minute for which kubectl waits for the answer to a ping.
	dir := folder(map[string]string{"s.yaml": header("streams") + `clock: skip
images: {busybox: host}
setup:
  - {apiVersion: v1, kind: Pod, metadata: {name: web, namespace: default}, spec: {containers: [{name: c, image: busybox, command: [perl, -MIO::Socket::INET, -e,
      '$l = IO::Socket::INET->new(LocalAddr => "127.0.0.1:8080", Listen => 5); while ($c = $l->accept) { print $c uc(<$c>) }'],
      readinessProbe: {exec: {command: [grep, -q, "0100007F:1F90", /proc/net/tcp]}}}]}}
steps: [{name: use, run: [bash, use.sh], timeout: 1h}]`, "use.sh": `
for sockets in true false; do
  export KUBECTL_REMOTE_COMMAND_WEBSOCKETS=$sockets KUBECTL_PORT_FORWARD_WEBSOCKETS=$sockets
  read -r _ _ address _ < <(kubectl port-forward web :8080 --address 127.0.0.1 | tee -p /dev/null)
  exec 3<> "/dev/tcp/${address/://}"
  echo "$sockets" | kubectl exec -i web -- sh -c 'sleep 70; cat; exit 3' >&3 2> /dev/null
  echo "$? $(head -1 <&3)"
done`})
	o := run(dir, "s.yaml")
	Expect(o.status).To(Equal(0), o.said)
	Expect(o.file("streams", "use.log")).To(And(ContainSubstring("3 TRUE"), ContainSubstring("3 FALSE")))
	Expect(strings.Join(o.Trials[0].Notes, "\n")).NotTo(ContainSubstring("real pace"))
})
