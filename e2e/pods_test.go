package e2e_test

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness"
)

var _ = Describe("pods that run", Ordered, ContinueOnFailure, func() {
	var o outcome

	BeforeAll(func() {
		needsContainers()
		o = run(root, "e2e/testdata/pods", "--seed", "1")
	})

	passed := func(scenario string) harness.Trial {
		GinkgoHelper()
		t := o.trial(scenario)
		Expect(t.Verdict).To(Equal(harness.Pass), t.Story())
		return t
	}
	failed := func(scenario string) []string {
		GinkgoHelper()
		var lines []string
		for _, finding := range o.trial(scenario).Findings {
			lines = append(lines, finding.Rule+": "+finding.Message)
		}
		return lines
	}

	It("get their variables, files and identity as from a kubelet", func() {
		passed("environment")
		Expect(o.file("environment", "look.log")).To(And(
			ContainSubstring("arguments: in front.\n"),
			MatchRegexp(`variables: red-front \$\(TIER\) \$\(LATER\), 10 unset 64 5432 10\.244\.`),
			ContainSubstring("user: 1234:99 on look as system:serviceaccount:default:reader\n"),
			ContainSubstring("secrets is forbidden"),
			ContainSubstring(`files: colour 400 big tier="front" key labels`),
			MatchRegexp(`/items/new.*Read-only file system\n.*/usr/new.*Read-only file system`)))
	})

	It("stay at the stage that a fault names, and run nothing of what comes after it", func() {
		passed("stages")
		Expect(o.file("stages", "trace.jsonl")).To(MatchRegexp(`(?s)"message":"seen the pull".*"message":"fetched".*"message":"seen the second".*"message":"unpacked"`))
	})

	It("see a key, a token and a CA come into their files", func() {
		passed("credentials")
	})

	It("start and stop their containers in order, see updates, and share a claim", func() {
		passed("order")
		Expect(o.file("order", "reader.log")).To(ContainSubstring("first beside second main post-start pre-stop main-stops beside-stops\n"))
		Expect(o.file("order", "writer.log")).To(ContainSubstring("it is blue, and the copy is red"))
	})

	It("reach the Ready pods of a Service by its names, and nothing else", func() {
		passed("network")
		Expect(o.file("network", "client.log")).To(And(
			MatchRegexp(`web is web-\d\nweb.default is web-\d\nweb.default.svc.cluster.local is web-\d\nweb-1.each:8080 is web-1\n`),
			ContainSubstring("is web-0"),
			MatchRegexp(`//empty".*connection refused\n.*example.com.*no such host\n.*127.0.0.1:8080.*connection refused\n.*198.51.100.1.*connection refused`)))
	})

	It("have mounts inside read-only ones, and their own settings for DNS", func() {
		passed("processes")
		Expect(o.file("processes", "nested.log")).To(And(
			ContainSubstring("outsideinsideinside\n"), ContainSubstring(" cluster.local example.com\n"), ContainSubstring("options ndots:2 edns0\n")))
	})

	It("reach their program through process 1, or their neighbours' if they share processes", func() {
		Expect(o.file("processes", "first.log")).To(ContainSubstring("hooked\nreloaded\n"))
		Expect(o.file("processes", "shared_serves.log")).To(ContainSubstring("reloaded\n"))
	})

	It("stop their sidecars in reverse order", func() {
		Expect(o.file("processes", "sidecars_a.log")).To(ContainSubstring("after b\n"))
	})

	It("are in their further groups, or get a note", func() {
		notes := strings.Join(o.trial("processes").Notes, "\n")
		Expect(o.file("processes", "groups.log") + notes).To(Or(
			ContainSubstring("6 70 80\n"), ContainSubstring("pods/default/groups runs without membership of the groups [70 80]")))
	})

	It("are probed with their variables filled in, and through redirects on the same host", func() {
		Expect(passed("probes").Notes).To(ContainElement(HavePrefix("variable has no handler for SIGTERM")))
	})

	It("are ended at their deadline, and within a probe's own grace period", func() {
		Expect(o.file("limits", "after.log")).To(ContainSubstring("both have ended"))
	})

	It("are reached by an alias, by their address's name and while they terminate, and get a note for a Service that leads nowhere", func() {
		Expect(passed("names").Notes).To(ContainElements(
			ContainSubstring("services/default/outside, which stands for example.com"), ContainSubstring("services/default/manual, which has no selector")))
		Expect(o.file("names", "ask.log")).To(MatchRegexp(`(?s)\nalias is web\n.*\.web:8080 is web\n.*\nweb is web\n`))
	})

	It("say what they wait for, and get a note for what they lack", func() {
		Expect(passed("waiting").Notes).To(ConsistOf(
			ContainSubstring("pods/default/app runs without anything in the volume node"),
			HaveSuffix("which images does not map: example.com/unmapped:1")))
		Expect(o.file("waiting", "describe.log")).To(ContainSubstring(`MountVolume.SetUp failed for volume "it" : secret "mounted" not found`))
	})

	It("are restarted for a liveness probe, which is a finding without a fault, and keep the earlier log", func() {
		Expect(failed("liveness")).To(ConsistOf(MatchRegexp(`^unexpected-exit: app .*Liveness probe failed: .*/state/well`)))
		Expect(o.file("liveness", "logs.log")).To(Equal("before: run with ran\nrun with ran well\n"))
	})

	It("go by one name in all replicas, and by another for each container", func() {
		passed("replicas")
		seen := map[string]map[string]bool{}
		for line := range strings.Lines(o.file("replicas", "trace.jsonl")) {
			var event struct{ Type, Program, Pod, Path, Signal string }
			Expect(json.Unmarshal([]byte(line), &event)).To(Succeed())
			key := strings.Join([]string{event.Type, event.Program, event.Path + event.Signal}, " ")
			if seen[key] == nil {
				seen[key] = map[string]bool{}
			}
			seen[key][event.Pod] = true
		}
		Expect(seen).To(And(
			HaveKeyWithValue("request pair/too /livez", HaveLen(2)), HaveKeyWithValue("exit pair/too SIGKILL", HaveLen(2)),
			HaveKey("request pair/asks /readyz"), HaveKey("miss pair/asks "),
			Not(HaveKey("request pair/asks /livez")), Not(HaveKey("exit pair/asks SIGKILL"))))
	})

	It("are judged as a Job when that ends, and not at each attempt", func() {
		passed("job-retries")
		Expect(failed("job-fails")).To(ConsistOf(
			`gate-fails: migrate exited 3 with "it did not work"`,
			MatchRegexp(`^gate-silent: .* does not name configmaps/default/schema`)))
	})

	It("are a finding if they never come up, or are Ready and cannot serve", func() {
		Expect(failed("never-recovers")).To(ConsistOf(
			MatchRegexp(`^not-ready: after 2s, pods/default/app is not available: its container app .*exited 2.*cannot parse the flags`),
			HavePrefix("unexpected-exit: app exited 2")))
		Expect(failed("ready-too-soon")).To(ConsistOf(
			HavePrefix("gate-fails: create exited 1"),
			HavePrefix("ready-too-soon: hook was Ready while it refused connections to services/default/hook")))
	})
})

var _ = Describe("the scenarios with pods", Label("incidents"), func() {
	BeforeEach(needsContainers)

	campaign := func(build string) outcome {
		return run(root, "scenarios/pods", "--set", "build="+build, "--seed", "1", "--seeds", strconv.Itoa(max(1, *seeds/2)))
	}

	It("pass with the fixed builds", func() {
		o := campaign("fixed")
		Expect(o.status).To(Equal(0), o.said)
		Expect(o.trial("certificate-in-a-pod").Notes).To(ContainElements(
			MatchRegexp(`exited 255, which is expected: its mounted certificate appeared`),
			MatchRegexp(`exited 255, which is expected: its mounted certificate changed`)))
	})

	It("catch the flawed builds", func() {
		wanted := map[string][]string{
			"late-service-ca-in-a-pod": {"converges", "restarts"}, "certificate-in-a-pod": {"converges"}, "late-settings": {"converges"},
		}
		for _, t := range campaign("flawed").Trials {
			Expect(judgesOf(t)).To(Equal(wanted[t.Scenario]), t.Story())
		}
	})
})

func needsContainers() {
	GinkgoHelper()
	diagnoses, err := harness.Doctor(context.Background(), "")
	Expect(err).NotTo(HaveOccurred())
	i := slices.IndexFunc(diagnoses, func(d harness.Diagnosis) bool { return d.Subject == "images (optional)" })
	if diagnoses[i].Detail != "available" {
		skipLoudly(CurrentSpecReport().FullText(), diagnoses[i].Detail)
	}
}
