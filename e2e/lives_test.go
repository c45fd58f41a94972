package e2e_test

import "fmt"

// copiesOnChange has an operator that copies a ConfigMap's value at each event, by a command that the format is given.
// The steps change the value twice, with rest between, and the first write after the first change is rejected.
func copiesOnChange(format string) string {
	return operator(`kubectl create cm out; kubectl get cm in --watch -o 'jsonpath={.data.k}{"\n"}' | while read -r k; do `+
		fmt.Sprintf(format, `kubectl patch cm out -p "{\"data\": {\"k\": \"$k\"}}"`)+"; done", "ready: {log: patched}") + `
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
	verdictCase{"passes there if the write is tried again", copiesOnChange("until %s; do sleep 0.1; done"), "pass", "recovered once it ended"},
	verdictCase{"is harmed by a password that is made anew at a restart", makesPassword("apply"),
		"fail replaces / killed", "op replaces the value of data.p in secrets/default/db"},
	verdictCase{"is not if the first one stays", makesPassword("create"), "pass / killed", "the plan killed it"},
	verdictCase{"breaks an invariant about each change", countsDown("1"), "fail broken", `int\(self.data.v\) is 1, want at least 2`},
	verdictCase{"keeps it through the making and the deleting of the object", countsDown("3"), "pass", "^$"},
)
