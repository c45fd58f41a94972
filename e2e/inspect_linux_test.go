package e2e_test

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/tardy/tardy/harness"
)

// found returns the first group of a pattern, once the session has printed that on standard error.
func found(session *gexec.Session, pattern string) string {
	GinkgoHelper()
	Eventually(session.Err.Contents).Should(MatchRegexp(pattern))
	return string(regexp.MustCompile(pattern).FindSubmatch(session.Err.Contents())[1])
}

// attach does what a debugger does first, and lets go again once the process has been told to go on.
func attach(pid int) {
	GinkgoHelper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	Expect(syscall.PtraceAttach(pid)).To(Succeed())
	Expect(syscall.Wait4(pid, nil, syscall.WALL, nil)).To(Equal(pid))
	Eventually(read).WithArguments(fmt.Sprintf("/proc/%d/status", pid)).Should(MatchRegexp(`ShdPnd:\s+0*[26]0000\n`), "SIGCONT is pending")
	Expect(syscall.PtraceDetach(pid)).To(Succeed())
}

var _ = Describe("stepping into a trial", func() {
	It("pauses at a failure with its fault and its hung gate as they are, until Enter", func() {
		dir := folder(map[string]string{"s.yaml": header("s") + "setup: [" + settings + "]\ntimeout: 1m\nfaults: [{late: cm/default/settings, until: {missed: 1, then: 1h}}]\n" +
			gate("kubectl get cm settings; exec sleep 600", "timeout: 3s")})
		cmd := command(dir, "run", "s.yaml", "--seeds", "2", "--pause-on-failure")
		keys := must(cmd.StdinPipe())
		session := start(cmd)
		kubeconfig := found(session, `(?s)KUBECONFIG=(\S+).*Press Enter`)
		pid := found(session, `gate +pid (\d+), past its timeout +\S+/gate.log +dlv attach \d+`)
		Expect(read("/proc/" + pid + "/cmdline")).To(HavePrefix("sleep"))
		listed := must(exec.Command(filepath.Join(assets, "kubectl"), "--kubeconfig", kubeconfig, "--cache-dir", GinkgoT().TempDir(), "get", "cm,nodes").Output())
		Expect(string(listed)).To(And(ContainSubstring("kube-root-ca.crt"), Not(ContainSubstring("settings"))))
		must(io.WriteString(keys, "\n"))
		Eventually(session).Should(gexec.Exit(1))
		Expect(string(session.Out.Contents())).To(And(ContainSubstring("gate hangs"), ContainSubstring("1 failed, 1 not run")))
		Expect(kubeconfig).NotTo(BeAnExistingFile())
		Expect("/proc/" + pid).NotTo(BeAnExistingFile())
	})

	It("has saved the verdict by the time that it pauses", func() {
		dir := folder(map[string]string{"s.yaml": header("s") + gate("false")})
		session := start(command(dir, "run", "s.yaml", "--seed", "1", "--pause-on-failure"))
		found(session, "(Press Enter)")
		for _, name := range []string{"s-seed1/verdict.json", "result.json"} {
			Expect(read(filepath.Join(dir, "tardy-out", name))).To(ContainSubstring(`"verdict": "fail"`))
		}
		Eventually(session.Interrupt()).Should(gexec.Exit(130))
	})

	It("keeps the verdict when Ctrl-C ends the pause, and never pauses in a run without faults", func() {
		dir := folder(map[string]string{"s.yaml": header("s") + late + gate("kubectl get cm ca; exit 1") + "knownFailure: [converges]"})
		session := start(command(dir, "run", "s.yaml", "--pause-on-failure"))
		Expect(found(session, `(?s)not running +(\S+gate.log).*Press Enter`)).NotTo(ContainSubstring("clean"))
		Eventually(session.Interrupt()).Should(gexec.Exit(130))
		Expect(do(dir, "report", "tardy-out").Trials).To(ConsistOf(HaveField("Verdict", harness.Fail)))
	})

	DescribeTable("starts a program only once a debugger has attached, and without limits", func(needs func(), body string) {
		needs()
		if harness.AttachingNeeds() != "" {
			skipLoudly(CurrentSpecReport().FullText(), "it needs "+harness.AttachingNeeds())
		}
		dir := folder(map[string]string{"s.yaml": header("s") + "timeout: 1ms\nclock: skip\n" + body})
		session := start(command(dir, "run", "s.yaml", "--debug", "app", "-v"))
		pid := must(strconv.Atoi(found(session, `dlv attach (\d+)\n`)))
		Expect(read(fmt.Sprintf("/proc/%d/cmdline", pid))).To(Equal("/bin/echo\x00at work\x00"))
		Expect(session.Err.Contents()).NotTo(ContainSubstring("at work"))
		attach(pid)
		Eventually(session).Should(gexec.Exit(0))
		Expect(session.Err.Contents()).To(ContainSubstring("app | at work"))
	},
		Entry("on this machine", func() {}, "steps: [{name: app, timeout: 1ms, run: [/bin/echo, at work]}]"),
		Entry("with inCluster", needsNamespaces, "steps: [{name: app, inCluster: true, run: [/bin/echo, at work]}]"),
		Entry("in a pod", needsContainers, "images: {app: /bin/echo}\nsetup: [{apiVersion: v1, kind: Pod, metadata: {name: app}, "+
			"spec: {restartPolicy: Never, initContainers: [{name: first, image: app}], containers: [{name: main, image: app, args: [at work]}]}}]"))

	It("refuses to debug a program that is not there", func() {
		session := tardy(folder(map[string]string{"s.yaml": header("s") + gate("true")}), "run", "s.yaml", "--debug", "gat")
		Expect(session).To(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say(`has no program "gat".*gate`))
	})

	It("writes the log and the trace as they happen", func() {
		dir := folder(map[string]string{"s.yaml": header("s") + gate("echo so far; sleep 600", "timeout: 9m")})
		session := start(command(dir, "run", "s.yaml", "--seed", "1", "-v"))
		Eventually(session.Err).Should(gbytes.Say(`gate \| so far`))
		for _, name := range []string{"gate.log", "trace.jsonl"} {
			Eventually(readIfThere).WithArguments(filepath.Join(dir, "tardy-out", "s-seed1", name)).Should(ContainSubstring("so far"))
		}
	})
})
