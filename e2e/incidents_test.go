package e2e_test

import (
	"fmt"
	"maps"
	"os/exec"
	"runtime"
	"slices"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/spec"
)

var _ = Describe("the incidents", Label("incidents"), Serial, func() {
	BeforeEach(func() {
		for i := 0; *busy && i < runtime.NumCPU(); i++ {
			start(exec.Command("/bin/sh", "-c", "while kill -0 $PPID; do :; done"))
		}
	})

	// campaign fails with every trial that is not as wanted, after printing the count for each scenario.
	campaign := func(build string, wanted func(harness.Trial) bool) outcome {
		GinkgoHelper()
		o := run(root, "scenarios/incidents", "--set", "build="+build, "--seed", "1", "--seeds", strconv.Itoa(*seeds), "--parallel", strconv.Itoa(min(8, 3*runtime.NumCPU())))
		counts := map[string]int{}
		others := slices.DeleteFunc(slices.Clone(o.Trials), func(t harness.Trial) bool {
			if wanted(t) {
				counts[t.Scenario]++
			}
			return wanted(t)
		})
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			fmt.Printf("%s %s: %d of %d as wanted\n", build, name, counts[name], *seeds)
		}
		Expect(others).To(BeEmpty())
		Expect(counts).To(HaveLen(len(caughtBy)))
		return o
	}

	It("passes every fixed build, and says why the restarts of incident 5 are harmless", func() {
		o := campaign("fixed", func(t harness.Trial) bool { return t.Verdict == harness.Pass })
		Expect(o.status).To(Equal(0))
		Expect(o.trial("late-target-namespace").Notes).To(ContainElements(
			MatchRegexp(`ran into "late namespaces/apiserver" .* and recovered`),
			MatchRegexp(`exited 255, which is expected: its mounted certificate appeared`),
			MatchRegexp(`exited 255, which is expected: its mounted certificate changed`)))
	})

	It("catches every flawed build by its judges", func() {
		o := campaign("flawed", func(t harness.Trial) bool {
			return t.Verdict == harness.Fail && slices.Equal(judgesOf(t), caughtBy[t.Scenario])
		})
		Expect(o.status).To(Equal(1))
		Expect(o.Trials).To(HaveEach(HaveField("Departure", Not(BeNil()))))
		Expect(o.trial("late-client-ca").Story()).To(MatchRegexp(`departs: .* installer: get configmaps/demo/client-ca -> 404, where a clean run gets 200
never: create configmaps/demo/revision-1.*
(.*\n)*logs: operator.go:\d+: installer finished .*
usual fix: Watch what you read`))
		Expect(o.trial("kubeconfig-missing").Story()).To(MatchRegexp(`logs: quorumgate/main.go:\d+: panic: `))
		Expect(o.trial("unserved-authorization-api").Timeline).To(ContainElements(
			HaveField("Text", MatchRegexp(`create rolebindings/demo/console -> 403 .* is forbidden: .*\(get rolebindingrestrictions.authorization.openshift.io\)`)),
			HaveField("Text", ContainSubstring("is served; applier does not ask again in the next "))))
	})
})

var _ = It("finds nothing in the fixed incidents beside eight busy loops", Label("starved"), Serial, func() {
	onlyNightly()
	for range 8 {
		start(exec.Command("/bin/sh", "-c", "while kill -0 $PPID; do :; done"))
	}
	o := run(root, "scenarios/incidents", "--seed", "1", "--seeds", strconv.Itoa(*repeats))
	verdicts := map[harness.Verdict]int{}
	for _, t := range o.Trials {
		verdicts[t.Verdict]++
		Expect(t.Findings).To(BeEmpty(), t.Story())
	}
	fmt.Println("beside eight busy loops:", verdicts)
	Expect(verdicts).To(And(HaveKey(harness.Pass), Not(HaveKey(harness.Error))))
})

var _ = Describe("the flawed builds", func() {
	It("pass when nothing goes wrong", func() {
		o := run(root, "scenarios/incidents", "scenarios/examples", "--set", "build=flawed", "--no-faults")
		Expect(o.Trials).To(HaveEach(HaveField("Verdict", harness.Pass)))
	})

	It("fail explains in incident 3 with the other vague message too", func() {
		api := run(root, "scenarios/incidents/3-unserved-authorization-api.yaml", "--set", "build=flawed", "--set", "vague=percent")
		Expect(api.Trials[0].Findings).To(ContainElement(And(HaveField("Judge", "explains"), HaveField("Message", ContainSubstring("% complete")))))
	})
})

var _ = Describe("the examples", func() {
	It("do not converge when flawed", func() {
		o := run(root, "scenarios/examples", "--set", "build=flawed", "--parallel", "2")
		Expect(o.Trials).To(And(HaveLen(4), HaveEach(WithTransform(judgesOf, ContainElement("converges")))))
	})
})

var _ = spec.Scenarios("../scenarios/examples", spec.Out("../tardy-out/e2e"))

// The kind suite asks the same of these.
var _ = spec.Scenarios("testdata/faults", spec.Out("../tardy-out/e2e"))
