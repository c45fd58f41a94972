package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

func needsSkipping(ctx SpecContext) {
	for _, diagnosis := range must(harness.Doctor(ctx, "")) {
		if strings.HasPrefix(diagnosis.Subject, "clock") && diagnosis.Detail != "available" {
			skipLoudly(CurrentSpecReport().FullText(), diagnosis.Detail)
		}
	}
}

var _ = Describe("the skipping clock", Label("clock"), func() {
	BeforeEach(needsSkipping)

	It("catches incident 3 with its true seconds, and says when it would have recovered", Label("nightly"), func() {
		o := run(root, "scenarios/clock/3-true-seconds.yaml", "--set", "build=flawed", "--seed", "1", "--time-scale", "20")
		t := o.Trials[0]
		Expect(judgesOf(t)).To(Equal([]string{"converges", "explains"}), t.Story())
		Expect(t.ClockMs).To(BeNumerically(">", (20 * time.Minute).Milliseconds()))
		Expect(o.said).To(MatchRegexp(`FAIL true-seconds  seed 1  \d+m\d\ds in `))
		Expect(o.file("true-seconds", "plan.yaml")).To(ContainSubstring("clock: skip"))
		Expect(run(root, "scenarios/clock/3-true-seconds.yaml").status).To(Equal(0))
	})

	It("says what would have come of a trial that gave up", func() {
		late := func(name, seconds string) string {
			return header(name) + "clock: skip\ncluster: {controllers: []}\ntimeScale: 60\nrecoverWithin: 1s\nexpect: [{object: cm/default/done}]\n" +
				"operators: [{name: slow, run: 'sleep " + seconds + "; kubectl create cm done; exec sleep 99999'}]\n"
		}
		o := run(folder(map[string]string{"a.yaml": late("soon", "1500"), "b.yaml": late("never", "9999"), "c.yaml": late("known", "1500") + "knownFailure: [converges]\n"}), ".")
		Expect([]harness.Trial{o.trial("soon"), o.trial("never")}).To(HaveEach(And(HaveField("Verdict", harness.Fail), HaveField("ClockMs", BeNumerically("<", 1_000_000)))))
		Expect(o.trial("known")).To(And(HaveField("Verdict", harness.Pass), HaveField("Notes", Not(ContainElement(ContainSubstring("recover"))))))
		Expect(o.trial("soon").Notes).To(ContainElement(MatchRegexp(`recovers after 2[45]m\d\ds, when slow comes back to it and sends create configmaps/default`)))
		Expect(o.trial("never").Notes).To(ContainElement(HaveSuffix("did not recover in an hour")))
	})

	It("lets a certificate really expire", Label("nightly"), func() {
		flawed := run(root, "scenarios/clock/expiring-certificate.yaml", "--set", "build=flawed").Trials[0]
		Expect(flawed.Findings).To(ConsistOf(HaveField("Message", ContainSubstring("certificate has expired"))))
		Expect(run(root, "scenarios/clock/expiring-certificate.yaml").status).To(Equal(0))
	})

	It("has pods, pause and kill, on several control planes at once", func() {
		needsContainers()
		o := run(root, "e2e/testdata/clock", "--seeds", "2", "--parallel", "2")
		Expect(o.status).To(Equal(0), o.said)
		Expect(o.Trials).To(HaveEach(HaveField("ClockMs", BeNumerically(">", 60_000))))
	})

	DescribeTable("leaves nothing behind when its tracer fails", func(signal syscall.Signal, cause string) {
		marker := fmt.Sprint(2_000_000 + os.Getpid())
		// It never sleeps, so the trial is still on when the signal comes.
		dir := folder(map[string]string{"s.yaml": header("s") + "clock: skip\nsteps: [{timeout: 9m, run: 'setsid sleep " + marker + " & touch running; while :; do :; done'}]"})
		session := start(command(dir, "run", "s.yaml"))
		Eventually(filepath.Join(dir, "running")).Should(BeAnExistingFile())
		worker := strings.TrimSpace(string(must(exec.Command("pgrep", "-P", fmt.Sprint(session.Command.Process.Pid), "-xf", "tardy-worker").Output())))
		children := append(strings.Fields(string(must(exec.Command("pgrep", "-P", worker).Output()))), worker)
		tracer := must(exec.Command("pgrep", "-P", worker, "-xf", "tardy-tracer").Output())
		Expect(syscall.Kill(must(strconv.Atoi(strings.TrimSpace(string(tracer)))), signal)).To(Succeed())
		Eventually(session).Should(gexec.Exit(4))
		Expect(session.Err).To(gbytes.Say("the tracer of the skipping clock has failed: " + cause))
		Eventually(func() error { return exec.Command("pgrep", "-xf", "sleep "+marker).Run() }).ShouldNot(Succeed())
		for _, child := range children {
			Eventually(func() string {
				line, _ := os.ReadFile("/proc/" + child + "/cmdline")
				return string(line)
			}).Should(BeEmpty())
		}
	}, Entry("by a crash", syscall.SIGKILL, "signal: killed"), Entry("by being stopped", syscall.SIGSTOP, "it was stopped"))

	It("is refused where the servers would not be on it", func() {
		session := tardy(root, "run", "scenarios/examples/late-namespace.yaml", "--clock", "skip", "--cluster", "kind")
		Expect(session).To(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say("the clock cannot skip here: the servers of the kind cluster"))
	})

	DescribeTable("gives the verdicts of the real clock", Label("nightly", "parity"), func(args ...string) {
		if strings.Contains(args[0], "*") {
			args = must(filepath.Glob(filepath.Join(root, args[0])))
		}
		verdicts := func(clock string) (lines []string) {
			for _, t := range run(root, append(args, "--clock", clock, "--seed", "1", "--seeds", strconv.Itoa(*repeats))...).Trials {
				lines = append(lines, fmt.Sprint(t.Title(), " ", t.Verdict, judgesOf(t)))
			}
			return lines
		}
		Expect(verdicts("skip")).To(HaveExactElements(verdicts("real")))
	},
		Entry("for the fixed builds", "scenarios/incidents", "scenarios/examples"),
		Entry("for the flawed builds", "scenarios/incidents", "scenarios/examples", "--set", "build=flawed"),
		Entry("for the programs that others wrote", "scenarios/upstream/*.yaml"))
})
