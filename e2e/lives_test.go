package e2e_test

import (
	"fmt"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// copier is an operator that copies a ConfigMap's value at each event, by a command that the format is given.
func copier(format string) string {
	return operator(`kubectl create cm out; kubectl get cm in --watch -o 'jsonpath={.data.k}{"\n"}' | while read -r k; do `+
		fmt.Sprintf(format, `kubectl patch cm out -p "{\"data\": {\"k\": \"$k\"}}"`)+"; done", "ready: {log: patched}")
}

// copiesOnChange has steps that change the value twice, with rest between, and rejects the first write after the first change.
func copiesOnChange(format string) string {
	return copier(format) + `
setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: in}, data: {k: a}}]
clock: skip
restAfter: 2s
judges: {same-end: true}
steps:
  - {name: installed, wait: {rest: true}}
  - patch: {object: cm/default/in, merge: {data: {k: b}}}
  - wait: {rest: true}
  - patch: {object: cm/default/in, merge: {data: {k: c}}}
faults: [{reject: {verb: patch}, from: {request: {verb: patch}, since: installed}}]
expect: [{object: cm/default/out, cel: "self.data.k == 'c'"}]
`
}

// makesPassword has an operator that sends a new password at each start, by kubectl create or apply, and is killed at rest.
func makesPassword(verb string) string {
	return operator("kubectl create secret generic db --from-literal=p=$(od -An -N8 -tx8 /dev/urandom | tr -d ' ') --dry-run=client -o yaml | kubectl "+
		verb+" -f -; echo up; sleep 600", "ready: {log: ^up}") + `
clock: skip
restAfter: 2s
judges: {no-harm: true}
steps: [{name: installed, wait: {rest: true}}]
faults: [{kill: op, from: {step: installed}}]
`
}

// awayAcrossDeletion has an operator that makes something for its two inputs only in its first run, which a kill cuts short.
func awayAcrossDeletion(deleted string) string {
	return operator("if kubectl create cm started; then echo up; kubectl wait --for=create cm/a cm/b --timeout=1m; sleep 1; kubectl create cm seen; fi; echo up; sleep 600", "ready: {log: ^up}") + `
clock: skip
restAfter: 3s
judges: {same-end: true}
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {k: a}}}
  - {name: applied, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: b, labels: {k: b}}}}
  - wait: {rest: true}
  - {name: deleted, delete: {objects: configmaps/default, selector: "k in (` + deleted + `)"}}
faults: [{kill: op, from: {step: applied}, until: {step: deleted}}]
`
}

func countsDown(to string) string {
	return `setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {v: "2"}}]
clock: skip
always: [{object: cm/default/c, cel: "int(self.data.v) >= int(oldSelf.data.v)"}]
steps: [{patch: {object: cm/default/c, merge: {data: {v: "` + to + `"}}}}, {patch: {object: cm/default/c, merge: {data: {v: "4"}}}}, {delete: cm/default/c}]
`
}

var _ = describeVerdicts("the way to the end",
	verdictCase{"has a point of rest at which a lost change shows, although a later one would mend it", copiesOnChange("%s"),
		"fail differs", `configmaps/default/out: data.k is "a", but "b" after a clean run`},
	verdictCase{"holds the scenario's expectations to a last point of rest at which it differs",
		strings.NewReplacer("  - patch: {object: cm/default/in, merge: {data: {k: c}}}\n", "", "== 'c'", "== 'b'").Replace(copiesOnChange("%s")),
		"fail unmet differs", `data.k is "a", want "b"`},
	verdictCase{"passes there if the write is tried again", copiesOnChange("until %s; do sleep 0.1; done"), "pass", "recovered once it ended"},
	verdictCase{"need not include what was never made for work that is all deleted", awayAcrossDeletion("a, b"), "pass ?differs / killed", "configmaps/default/seen does not exist"},
	verdictCase{"has to if some of the work is left", awayAcrossDeletion("a"), "fail differs / killed", "configmaps/default/seen does not exist"},
	verdictCase{"is harmed by a password that is made anew at a restart", makesPassword("apply"),
		"fail replaces / killed", "op replaces the value of data.p in secrets/default/db"},
	verdictCase{"is not if the first one stays", makesPassword("create"), "pass / killed", "the plan killed it"},
	verdictCase{"breaks an invariant about each change", countsDown("1"), "fail broken", `int\(self.data.v\) is 1, want at least 2`},
	verdictCase{"keeps it through the making and the deleting of the object", countsDown("3"), "pass", "^$"},
)

var _ = Describe("exploring an operator's lives", Label("explore"), func() {
	BeforeEach(func(ctx SpecContext) { needsSkipping(ctx) })

	It("changes an input by itself, and writes the steps that the flaw needs", func() {
		dir := folder(map[string]string{"s.yaml": header("s") + copier("%s") + "setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: in}, data: {k: a}}]\nrecoverWithin: 2s"})
		o := do(dir, "explore", "s.yaml", "--lives", "change,delete", "--faults", "reject", "--budget", "1h", "--parallel", "1")
		Expect(o.status).To(Equal(1), o.said)
		Expect(o.Exploration.Notes).To(ContainElement(HavePrefix("there is nothing to make the life delete of")))
		Expect(o.Exploration.Flaws).To(HaveLen(1), o.said)
		flaw := o.Exploration.Flaws[0]
		Expect(flaw.Summary).To(HavePrefix(`In the life "change data.k of configmaps/default/in", op cannot cope when a request for configmaps/default/out fails`))
		Expect(read(filepath.Join(o.out, flaw.Scenario))).To(And(ContainSubstring("k: a2"), ContainSubstring("rest: true"), Not(ContainSubstring("changed-back")), Not(ContainSubstring("slowPods"))))
	})

	It("upgrades from an earlier chart, whose image runs another build", func() {
		needsContainers()
		benchmark := filepath.Join(root, "scenarios", "benchmark")
		dir := folder(map[string]string{"s.yaml": header("s") + fmt.Sprintf(`
setup: [{chart: %[1]s/chart, namespace: ledger-system}]
from: {chart: %[1]s/chart, set: {image: example.com/earlier}}
images: {example.com/ledger-operator: %[2]s, example.com/earlier: [env, BUILD=earlier, %[2]s]}
steps: [{apply: %[1]s/manifests/sample.yaml}]`, benchmark, filepath.Join(root, "bin", "ledger"))})
		o := do(dir, "explore", "s.yaml", "--lives", "upgrade", "--faults", "lose", "--budget", "1h", "--parallel", "1")
		Expect(o.status).To(Equal(0), o.said)
		Expect(o.Trials).To(And(Not(BeEmpty()), HaveEach(HaveField("Faults", HavePrefix("upgrade: lose ")))), o.said)
		Expect(read(filepath.Join(o.out, o.Trials[0].Dir, "plan.yaml"))).To(MatchRegexp(`(?s)setup:.*image: example.com/earlier.*name: upgrade`))
	})
})
