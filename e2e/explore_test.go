package e2e_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/scenario"
	"github.com/tardy/tardy/harness/spec"
)

const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: green}}"

// careless carries on with an empty value, and careful says what is missing and stops.
const (
	careless = `#!/bin/sh
colour=$(kubectl get configmap settings --output 'jsonpath={.data.colour}')
kubectl create configmap painted --from-literal="colour=$colour" --dry-run=client --output yaml | kubectl apply --filename -
`
	careful = `#!/bin/sh
set -e
kubectl wait --for=create configmap/settings --timeout=20s || { echo "configmap settings is still missing"; exit 1; }
kubectl wait '--for=jsonpath={.data.colour}' configmap/settings --timeout=20s || { echo "configmap settings still has no colour"; exit 1; }
colour=$(kubectl get configmap settings --output 'jsonpath={.data.colour}')
kubectl create configmap painted --from-literal="colour=$colour" \
  --from-literal="run=$$" --dry-run=client --output yaml | kubectl apply --filename -
`
)

var _ = Describe("tardy explore", Label("explore"), func() {
	project := func(script string) string {
		return folder(map[string]string{".git/HEAD": "", "manifests/settings.yaml": settings, "paint.sh": script})
	}

	DescribeTable("catches a script that carries on with an empty value, and writes a scenario that does too", func(inRepository bool) {
		dir := project(careless)
		if !inRepository {
			Expect(os.RemoveAll(filepath.Join(dir, ".git"))).To(Succeed())
		}
		// Being cut off is a second flaw of this script, which shows only when kubectl's own retry comes too early.
		o := do(dir, "explore", "-f", "manifests", "--faults", "late,incomplete,reject,lose", "--budget", "1h", "--parallel", "3", "--", "./paint.sh")
		Expect(o.status).To(Equal(1), o.said)
		Expect(o.Exploration.Dependencies).To(ContainElement("configmaps/default/settings"))
		Expect(o.Exploration.Flaws).To(HaveLen(1), o.said)
		flaw := o.Exploration.Flaws[0]
		Expect(flaw.Trial.Findings).To(ConsistOf(harness.Finding{
			ID: flaw.IDs[0], Judge: "same-end", Rule: "differs", Object: "configmaps/default/painted", Field: "data.colour",
			Message: `configmaps/default/painted: data.colour is "", but "green" after a clean run`,
		}))
		Expect(read(filepath.Join(o.out, flaw.Scenario))).NotTo(ContainSubstring("clock:"), "so that it runs everywhere")
		Expect([]int{flaw.Showed, flaw.Runs}).To(Equal([]int{10, 10}))
		Expect(o.said).To(And(ContainSubstring("paint cannot cope when configmaps/default/settings comes late: "),
			ContainSubstring(`sameEnd: {ignore: [{objects: "configmaps/default/painted", fields: ["data.colour"]}]}`)))
		Expect(o.said).To(MatchRegexp(`departs: at \S+, paint: get configmaps/default/settings -> (404|.*data.colour)`), "it is late, or lacks that key")
		Expect(filepath.Join(o.out, flaw.Trial.Departure.Clean, "trace.jsonl")).To(BeARegularFile())
		Expect(len(flaw.Plans)).To(BeNumerically(">", 1))
		Expect(filepath.Glob(filepath.Join(o.out, "confirm", "*"))).NotTo(BeEmpty())

		Expect(do(dir, "report", filepath.Join(o.out, flaw.Trial.Dir)).Trials).To(HaveExactElements(spec.FailBy("same-end")))
		Expect(os.Remove(filepath.Join(o.out, "result.json"))).To(Succeed(), "as the next command would replace it")
		merged := do(dir, "report", o.out)
		Expect([]int{len(merged.Trials), len(merged.Exploration.Flaws)}).To(Equal([]int{len(o.Trials), 1}))

		saved := filepath.Join(dir, "checked-in.yaml")
		Expect(os.Rename(filepath.Join(o.out, flaw.Scenario), saved)).To(Succeed())
		Expect(read(saved)).NotTo(ContainSubstring(dir))
		Expect(read(saved)).To(MatchRegexp(`knownFailure:[\s\[-]*` + flaw.IDs[0]))
		Expect(run(dir, saved).Trials[0]).To(And(spec.Pass(), HaveField("Findings", Equal(flaw.Trial.Findings))))
	}, Entry("in a repository", true), Entry("outside one", Label("nightly"), false))

	It("gives a finding and a scenario for each ConfigMap that a script does not wait for", func() {
		dir := project("#!/bin/sh\nkubectl get configmap settings && kubectl get configmap other\n")
		Expect(os.WriteFile(filepath.Join(dir, "manifests", "other.yaml"), []byte(strings.Replace(settings, "settings", "other", 1)), 0o644)).To(Succeed())
		o := do(dir, "explore", "-f", "manifests", "--budget", "1h", "--parallel", "2", "--", "./paint.sh")
		var faults []string
		for _, flaw := range o.Exploration.Flaws {
			faults = append(faults, flaw.Trial.Faults)
		}
		Expect(faults).To(ConsistOf("late configmaps/default/settings", "late configmaps/default/other"), o.said)
	})

	It("exits 3 when it is left no time to confirm a failure", func() {
		dir := project("#!/bin/sh\nif [ -d out/confirm ]; then sleep 600; fi\nkubectl get configmap settings\n")
		session := tardy(dir, "explore", "-f", "manifests", "--budget", "30s", "--timeout", "10m", "--clock", "real", "--parallel", "1", "--out", "out", "--", "./paint.sh")
		Expect(session).To(gexec.Exit(3))
		Expect(session.Out).To(gbytes.Say("no time left to confirm it"))
		Expect(openPage(filepath.Join(dir, "out", "report.html"), "").text("h2")).To(Equal("Nothing was confirmed"))
	})

	It("keeps a flaw whose shrinking is interrupted, and says how to go on", func() {
		dir := project("#!/bin/sh\nif [ -d out/shrink ]; then touch shrinking; sleep 600; fi\nkubectl get configmap settings\n")
		session := start(command(dir, "explore", "-f", "manifests", "--budget", "1h", "--timeout", "10m", "--clock", "real", "--parallel", "1", "--out", "out", "--", "./paint.sh"))
		Eventually(filepath.Join(dir, "shrinking")).Should(BeAnExistingFile())
		Eventually(session.Interrupt()).Should(gexec.Exit(130))
		explored := do(dir, "report", "out").Exploration
		Expect(explored.Flaws).To(HaveLen(1))
		Expect(explored.Notes).To(ContainElement(ContainSubstring("shrinking was cut short: tardy shrink ")))
	})

	It("finds nothing in a careful script, notes its clean failures, and splits its plans among shards", Label("nightly"), func() {
		dir := project(careful)
		var shards, notes []string
		for _, shard := range []string{"1/2", "2/2"} {
			o := do(dir, "explore", "-f", "manifests", "--budget", "1h", "--seed", "1", "--shard", shard, "--parallel", "2", "--", "./paint.sh")
			Expect(o.status).To(Equal(0), o.said)
			Expect(o.Exploration.Elsewhere).NotTo(BeEmpty())
			shards = append(shards, o.out)
			notes = append(notes, o.Exploration.Notes...)
		}
		Expect(notes).To(ContainElement(MatchRegexp(`^reject create configmaps/default/painted .* its own request failed under the fault .*, and it said so`)))
		merged := do(dir, "report", shards...)
		Expect(merged.Exploration.Untried).To(BeEmpty())
		plans := map[string]bool{}
		for _, t := range merged.Trials {
			plans[t.Faults] = true
		}
		Expect(plans).To(HaveLen(len(merged.Trials)))
		Expect(do(dir, "report", shards[0]).Exploration.Untried).NotTo(BeEmpty())
	})

	It("says what its budget left untried, and does not pass if that is everything", func() {
		o := do(project(careful), "explore", "-f", "manifests", "--budget", "1ms", "--parallel", "1", "--", "./paint.sh")
		Expect(o.status).To(Equal(3))
		Expect(o.Exploration.Untried).To(ContainElement("late configmaps/default/settings for good"))
	})

	It("skips idle time by default, and takes the real clock for a program that does not pass otherwise", func(ctx SpecContext) {
		needsSkipping(ctx)
		o := do(project("#!/bin/sh\ngrep -q 'TracerPid:.0' /proc/self/status\n"), "explore", "--parallel", "1", "--", "./paint.sh")
		Expect(o.status).To(Equal(3), o.said)
		Expect(o.Exploration.Doubts).To(ConsistOf(HavePrefix("it was explored on the real clock, since on the skipping one"), HavePrefix("there was nothing to try")))
	})

	It("exits 2 with the program's output and a hint when a clean run fails", func() {
		session := tardy(project(careful), "explore", "--parallel", "1", "--timeout", "2s", "--", "sh", "-c", "echo serving; sleep 60")
		Expect(session).To(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say(`(?s)does not pass even without faults.*sh \| serving.*--operator`))
	})

	It("does not follow a clean run for long once its operator has failed to start", func(ctx SpecContext) {
		needsSkipping(ctx)
		dir := folder(map[string]string{"s.yaml": header("s") + "clock: skip\n" + operator("sleep 5; exit 1", "ready: {request: {}}")})
		session := tardy(dir, "explore", "s.yaml", "--parallel", "1", "--clock", "skip", "--seed", "1")
		Expect(session).To(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say("op was not ready after 30s: Tardy waited in vain for any request"))
		starts := strings.Count(read(filepath.Join(dir, "tardy-out/clean/s-seed1/trace.jsonl")), `"type":"start"`)
		Expect(starts).To(BeNumerically("<", 20), "following it for minutes would give it over 50")
	})
})

var _ = Describe("tardy shrink and tardy replay", Ordered, func() {
	files := map[string]string{".git/HEAD": "", "tests/manifests/settings.yaml": settings, "tests/many.yaml": header("many") +
		"setup: [manifests, {apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: correct-horse}}]\n" +
		gate("kubectl get --raw /api/v1/namespaces/default/secrets/s >/dev/null && kubectl get pods,services,secrets && kubectl get configmap settings") + `faults:
  - {delay: {resource: pods}, by: 10ms}
  - {delay: {resource: services}, by: 10ms}
  - {delay: {resource: secrets}, by: 10ms}
  - {hold: {resource: pods}, until: {missed: 1, then: 50ms}}
  - {late: configmaps/default/unused}
  - {late: configmaps/default/settings, until: {missed: 1, then: 3s}}
  - {rotate: default/tls}
  - {delay: {resource: configmaps}, by: 10ms}
  - {do: [{apply: {apiVersion: v1, kind: Namespace, metadata: {name: extra}}}]}
  - {stale: {resource: pods}}
`}
	var failed outcome
	var trial string
	BeforeAll(func() {
		failed = run(folder(files), "tests/many.yaml")
		Expect(failed.status).To(Equal(1))
		trial = filepath.Join(failed.out, failed.Trials[0].Dir)
	})

	It("shrinks ten faults to exactly the one that matters, with no wait", func() {
		other := folder(files)
		o := do(other, "shrink", trial)
		Expect(o.status).To(Equal(1), o.said)
		shrunk, err := scenario.Load(filepath.Join(o.out, o.Shrunk.Scenario), nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(shrunk[0].Faults).To(Equal([]scenario.Fault{{
			Late: &scenario.Target{Object: "configmaps/default/settings"}, Until: &scenario.Trigger{Missed: scenario.Count{Min: 1, Max: 1}},
		}}))
	})

	It("replays a folder that was copied into another checkout, without the scenario's Secret in it", func() {
		other := folder(files)
		Expect(os.CopyFS(filepath.Join(other, "from-ci"), os.DirFS(trial))).To(Succeed())
		Expect(read(filepath.Join(trial, "plan.yaml"))).NotTo(ContainSubstring("correct-horse"))
		o := do(other, "replay", "from-ci", "--times", "3")
		Expect([]int{o.status, o.Replay.CameBack}).To(Equal([]int{1, 3}), o.said)
	})

	It("says so when the findings do not come back", func() {
		mended := maps.Clone(files)
		mended["tests/bin/kubectl"] = "#!/bin/sh\n"
		other := folder(mended)
		GinkgoT().Setenv("PATH", filepath.Join(other, "tests", "bin")+":"+os.Getenv("PATH"))
		Expect(do(other, "replay", trial).Replay.CameBack).To(BeZero())
		o := do(other, "shrink", trial)
		Expect(o.status).To(Equal(3))
		Expect(o.Shrunk).To(BeNil())
	})
})

var _ = DescribeTable("a finding against a scenario's own faults is none against explore's", func(body, judge string) {
	o := run(folder(map[string]string{"s.yaml": header("s") + body}), ".")
	Expect(judgesOf(o.Trials[0])).To(ConsistOf(judge))
	explored := strings.Replace(o.file("s", "trace.jsonl"), `"format":1`, `"format":1,"explored":true`, 1)
	Expect(os.WriteFile(filepath.Join(o.out, o.Trials[0].Dir, "trace.jsonl"), []byte(explored), 0o644)).To(Succeed())
	Expect(do(root, "report", "--rejudge", o.out).Trials[0]).To(spec.Pass())
},
	Entry("in a pair, with an API that an operator only saw in discovery", wantsFile+
		operator("kubectl api-resources >/dev/null 2>&1; touch ${work}/asked; sleep 600")+
		"steps: [{wait: {ended: api}}, {run: 'touch ${work}/x'}]\n"+
		"faults: [{name: api, unserved: metrics.k8s.io/v1beta1, until: {file: '${work}/asked', then: 500ms}}, {do: [{apply: "+settings+"}]}]", "explains"),
	Entry("when a gate's own create is held", gate("kubectl create cm own", "timeout: 5s")+"faults: [{late: cm/default/own, until: never}]", "converges"))

const wantsFile = "explainWithin: 300ms\nexpect: [{file: '${work}/x'}]\n"
