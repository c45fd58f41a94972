package e2e_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/tardy/tardy/harness"
)

var _ = Describe("a run that does not end well", func() {
	var dir, temporary string

	// wrapped stands for the real binaries, by scripts that note their process ids first.
	wrapped := func(apiServer string) string {
		files := map[string]string{}
		for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kubectl"} {
			files[name] = fmt.Sprintf("#!/bin/sh\n[ \"$1\" = --version ] || echo $$ >> %q\nexec %q \"$@\"\n", filepath.Join(dir, name+".pid"), filepath.Join(assets, name))
		}
		if apiServer != "" {
			files["kube-apiserver"] = apiServer
		}
		return folder(files)
	}
	pids := func(pattern string) (all []int) {
		files, _ := filepath.Glob(filepath.Join(dir, pattern+".pid"))
		for _, file := range files {
			for field := range strings.FieldsSeq(read(file)) {
				pid, err := strconv.Atoi(field)
				Expect(err).NotTo(HaveOccurred())
				all = append(all, pid)
			}
		}
		return all
	}
	alive := func() []int {
		return slices.DeleteFunc(pids("*"), func(pid int) bool {
			state, err := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
			return err != nil || strings.HasPrefix(strings.TrimSpace(string(state)), "Z")
		})
	}
	begin := func(apiServer string) *gexec.Session {
		cmd := command(dir, "run", ".", "--parallel", "1", "--seed", "1")
		cmd.Env = append(cmd.Env, "TARDY_ASSETS="+wrapped(apiServer), "TMPDIR="+temporary)
		return start(cmd)
	}
	running := func() *gexec.Session {
		session := begin("")
		Eventually(filepath.Join(dir, "running")).Should(BeAnExistingFile())
		Expect(len(alive())).To(BeNumerically(">=", 4))
		return session
	}

	BeforeEach(func() {
		var err error
		temporary, err = os.MkdirTemp("/tmp", "t")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(os.RemoveAll, temporary)
		dir = folder(map[string]string{
			"1.yaml": header("first") + gate("true"),
			"2.yaml": header("second") + gate("trap '' INT TERM; echo $$ > gate.pid; sleep 600 & echo $! > child.pid; "+
				"if command -v setsid; then setsid sleep 600 & echo $! > escaped.pid; fi; touch running; wait", "timeout: 10m") + "timeout: 10m",
		})
	})

	DescribeTable("leaves no process and no temporary file, and keeps the finished trial", func(signal syscall.Signal) {
		session := running().Signal(signal)
		Eventually(session).Should(gexec.Exit(130))
		Eventually(alive).Should(BeEmpty())
		Expect(os.ReadDir(temporary)).To(BeEmpty())
		Expect(read(filepath.Join(dir, harness.DefaultOut, "result.json"))).To(And(ContainSubstring(`"first"`), Not(ContainSubstring(`"second"`))))
	}, Entry("after Ctrl-C", syscall.SIGINT), Entry("after SIGTERM", syscall.SIGTERM))

	DescribeTable("leaves no process when the signal comes at some moment of the start", func(signal syscall.Signal) {
		session := begin("")
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), uint64(signal)))
		Eventually(session.Err).Should(gbytes.Say("starting the control plane"))
		time.Sleep(time.Duration(random.Int64N(int64(4 * time.Second))))
		Eventually(session.Signal(signal)).Should(gexec.Exit(map[bool]int{false: 130, true: 137}[signal == syscall.SIGKILL]))
		Eventually(alive).Should(BeEmpty())
		Expect(do(dir, "report", harness.DefaultOut).status).To(Equal(3), "what it wrote reads as a run that was cut off")
	}, Entry("SIGINT", syscall.SIGINT), Entry("SIGTERM", syscall.SIGTERM), Entry("SIGKILL", syscall.SIGKILL))

	// worker returns the process that started the latest API server.
	worker := func() int {
		servers := pids("kube-apiserver")
		parent, err := exec.Command("ps", "-o", "ppid=", "-p", strconv.Itoa(servers[len(servers)-1])).Output()
		Expect(err).NotTo(HaveOccurred())
		pid, err := strconv.Atoi(strings.TrimSpace(string(parent)))
		Expect(err).NotTo(HaveOccurred())
		return pid
	}

	It("leaves no process and no temporary file after SIGKILL, since its workers clean up", func() {
		Eventually(running().Kill()).Should(gexec.Exit())
		Eventually(alive).Should(BeEmpty())
		Eventually(os.ReadDir).WithArguments(temporary).Should(BeEmpty())
	})

	It("leaves no process when its worker is killed too, and files that tardy clean removes only then", func() {
		session := running()
		GinkgoT().Setenv("TMPDIR", temporary)
		Expect(tardy(dir, "clean").Out).To(gbytes.Say("nothing to remove"))
		session.Signal(syscall.SIGSTOP) // so that it cannot clean up after the worker
		Expect(syscall.Kill(worker(), syscall.SIGKILL)).To(Succeed())
		Eventually(session.Kill()).Should(gexec.Exit())
		Eventually(alive).Should(BeEmpty())
		Expect(tardy(dir, "clean").Out).To(gbytes.Say("removed " + temporary))
		Eventually(os.ReadDir).WithArguments(temporary).Should(BeEmpty())
	})

	DescribeTable("runs a trial again whose worker has died, but only once, and leaves nothing of it", func(deaths, status int, says string, folders []string) {
		dir = folder(map[string]string{"s.yaml": header("s") + "timeout: 10m\n" + gate("[ -e enough ] || { echo $$ >> gate.pid; touch running; sleep 600; }", "timeout: 10m")})
		session := begin("")
		for death := 1; death <= deaths; death++ {
			Eventually(func() error { return os.Remove(filepath.Join(dir, "running")) }).Should(Succeed())
			if death == deaths {
				Expect(os.WriteFile(filepath.Join(dir, "enough"), nil, 0o644)).To(Succeed())
			}
			Expect(syscall.Kill(worker(), syscall.SIGKILL)).To(Succeed())
		}
		Eventually(session).Should(gexec.Exit(status))
		Expect(read(filepath.Join(dir, harness.DefaultOut, "result.json"))).To(ContainSubstring(says))
		Eventually(alive).Should(BeEmpty())
		Eventually(os.ReadDir).WithArguments(temporary).Should(BeEmpty())
		Expect(fs.Glob(os.DirFS(filepath.Join(dir, harness.DefaultOut)), "s-*")).To(ConsistOf(folders))
	},
		Entry("and passes", 1, 0, "it was run again, since its first worker was ended by SIGKILL", []string{"s-seed1.2"}),
		Entry("and then exits 4", 2, 4, "the worker that ran the trial was ended by SIGKILL", nil))

	DescribeTable("exits 4 with the last output, and no finding, when a server dies during a trial", func(server string) {
		session := running()
		all := pids(server)
		for _, pid := range all {
			_ = syscall.Kill(pid, syscall.SIGKILL) // the first trial's is gone already
		}
		Eventually(session).Should(gexec.Exit(4))
		Expect(session.Err).To(gbytes.Say(server + ` was ended by SIGKILL; its last output:\n    [IWE]\d{4}`))
		Expect(session.Out).To(gbytes.Say("ERROR second"))
		Eventually(alive).Should(BeEmpty())
	}, Entry(nil, "kube-apiserver"), Entry(nil, "kube-controller-manager"))

	DescribeTable("blames no gate for an API server that is stopped for 6 s", func(script, want string) {
		dir = folder(map[string]string{"s.yaml": header("s") + gate("kubectl get ns && kill -STOP $(cat kube-apiserver.pid) && touch stopped && "+script, "timeout: 4s")})
		session := begin("")
		Eventually(filepath.Join(dir, "stopped")).Should(BeAnExistingFile())
		time.Sleep(6 * time.Second)
		Expect(syscall.Kill(pids("kube-apiserver")[0], syscall.SIGCONT)).To(Succeed())
		Eventually(session).Should(gexec.Exit())
		Expect(rulesOf(do(dir, "report", harness.DefaultOut).Trials[0])).To(Equal(want))
	},
		Entry("and makes up the time", "kubectl get ns", "pass"),
		Entry("though the gate's own timeout runs out", "kubectl get ns --request-timeout=2s", "inconclusive / own-timeout"))

	It("exits 4 with the last output when the server dies as it starts", func() {
		session := begin("#!/bin/sh\necho 'Error: no good'; exit 7\n")
		Eventually(session).Should(gexec.Exit(4))
		Expect(session.Err).To(gbytes.Say("kube-apiserver exited 7; its last output:\n    Error: no good"))
	})
})
