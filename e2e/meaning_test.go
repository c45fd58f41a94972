package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/spec"
)

// set is a shell function that makes a ConfigMap hold one value.
const set = `set_value() { kubectl create configmap "$1" --from-literal=value="$2" --dry-run=client -o yaml | kubectl apply -f -; }; `

var _ = Describe("what explore's verdict means", Label("explore"), func() {
	BeforeEach(func(ctx SpecContext) { needsSkipping(ctx) })

	// explore tries only the given kinds of fault, on a scenario that needs no controller manager.
	explore := func(body, faults string, flags ...string) (string, outcome) {
		GinkgoHelper()
		dir := folder(map[string]string{".git/HEAD": "", "s.yaml": header("s") + "cluster: {controllers: []}\n" + body})
		return dir, do(dir, "explore", append([]string{"s.yaml", "--faults", faults, "--budget", "1h", "--parallel", "1", "--seed", "1"}, flags...)...)
	}

	It("waits for a second phase, and aims at a made-up name", func() {
		_, o := explore(operator(set+`name=job-$(od -An -N4 -tx1 /dev/urandom | tr -d ' '); sleep 20; until set_value "$name" "made by $name"; do sleep 100; done; sleep 86400`), "lose")
		Expect(o.status).To(Equal(0), o.said)
		Expect(o.Trials).To(HaveExactElements(And(spec.Pass(), HaveField("Faults", "lose create configmaps/default/job-* by op"))))
		Expect(read(filepath.Join(o.out, o.Trials[0].Dir, "plan.yaml"))).To(MatchRegexp(`restAfter: 2\ds`))
		Expect(o.Exploration.LeftOut).To(BeEmpty())
	})

	It("warns of an operator that recovers after minutes, which --strict makes a finding", func() {
		body := operator(set + `set_value out x || { sleep 180; until set_value out x; do sleep 1; done; }; sleep 86400`)
		_, o := explore(body, "reject")
		Expect(o.status).To(Equal(0), o.said)
		Expect(o.Exploration.Warnings).To(ConsistOf(HaveField("Message", MatchRegexp(`does not exist.*; it recovers after 3m0\ds`))))
		plan := filepath.Join(o.out, o.Trials[0].Dir)
		Expect(do(root, "replay", plan, "--strict").Trials).To(HaveExactElements(spec.FailBy("same-end")))
	})

	It("does not end a trial before a killed operator is back at work", func() {
		script := set + `[ -e ${work}/ran ] && { sleep 8; set_value password new; sleep 86400; }; touch ${work}/ran; set_value password old; sleep 86400`
		o := run(folder(map[string]string{"s.yaml": header("s") + "clock: skip\njudges: {same-end: true}\n" + operator(script) +
			"faults: [{kill: op, from: {response: {verb: create}}}]"}), ".")
		Expect(o.Trials).To(HaveExactElements(spec.FailBy("same-end")), o.said)
	})

	It("runs an excused gate again, and so finds an operator that stays away", func() {
		body := withCA + operator(set+`until kubectl get cm ca; do sleep 1; done; [ -e ${work}/ran ] || { touch ${work}/ran; sleep 1; set_value out x; }; sleep 86400`,
			"ready: {response: {verb: get, name: ca}}") +
			gate("kubectl wait --for=create cm/out --timeout=3s") + "faults: [{pause: op, from: {response: {verb: get, name: ca}}, until: {after: 10s}}]\nclock: skip\n"
		for script, want := range map[string]string{"set_value out x": "pass / operator-away", "true": "fail gate-fails / operator-away"} {
			o := run(folder(map[string]string{"s.yaml": header("s") + strings.Replace(body, "set_value out x", script, 1)}), ".")
			explored := strings.Replace(o.file("s", "trace.jsonl"), `"format":1`, `"format":1,"explored":true`, 1)
			Expect(os.WriteFile(filepath.Join(o.out, o.Trials[0].Dir, "trace.jsonl"), []byte(explored), 0o644)).To(Succeed())
			again := do(root, "replay", filepath.Join(o.out, o.Trials[0].Dir))
			Expect(rulesOf(again.Trials[0])).To(Equal(want), again.said)
		}
	})

	It("reports two symptoms of one late object as one flaw, with scenarios that run together", Label("nightly"), func() {
		// It waits past its timeout, but gives up under the faults of up to an hour, which take real minutes to sit out.
		waits := "n=0; until " + quietly + "; do n=$((n+1)); [ $n -lt 30 ] || exec kubectl get cm ca; sleep 1; done"
		dir, o := explore(withCA+gate(quietly+" || kubectl create cm fallback; "+waits, "timeout: 10s"), "late")
		Expect(o.Exploration.Flaws).To(HaveExactElements(HaveField("Also", Not(BeEmpty()))), o.said)
		Expect(run(dir, filepath.Join(o.out, "scenarios")).status).To(Equal(0))
	})

	It("exits 3 for a failure that does not come back", func() {
		flag := filepath.Join(GinkgoT().TempDir(), "failed")
		_, o := explore(gate(fmt.Sprintf("until kubectl apply -f - <<E\n%s\nE\ndo [ -e %s ] || { touch %[2]s; exit 1; }; done 2>/dev/null", settings, flag)), "reject")
		Expect(o.status).To(Equal(3), o.said)
		Expect(o.Exploration.Doubts).To(ConsistOf(ContainSubstring("did not come back in 5 more runs")))
	})

	It("says so when no operator does anything about the sample", func() {
		_, o := explore(operator("kubectl get secrets --watch", "ready: {response: {verb: watch}}")+"steps: [{apply: "+settings+"}]", "late")
		Expect(o.status).To(Equal(3))
		Expect(o.said).To(ContainSubstring("tardy: warning: no operator stored anything once the steps had begun"))
	})
})
