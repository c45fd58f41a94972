package e2e_test

import (
	"fmt"
	"strings"
)

const awaitPods = "kubectl wait --for=condition=Ready pods --all --timeout=1h"

// rollsPods has an operator that replaces its two pods in turn, with a command before and after each. It is killed when it has made the first new one.
func rollsPods(before, after string) string {
	return operator(fmt.Sprintf(`kubectl run a --image=app:1 -l v=1; kubectl run b --image=app:1 -l v=1; echo up
kubectl wait --for=create cm/go --timeout=1h
for p in $(kubectl get pods -l v=1 -o 'jsonpath={.items[*].metadata.name}'); do %s; kubectl delete pod $p; kubectl run $p --image=app:2; %s; done
sleep 6000`, before, after), "ready: {log: ^up}") + `
clock: skip
cluster: {slowPods: 30s}
restAfter: 2s
judges: {no-harm: true}
steps:
  - {name: installed, wait: {rest: true}}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: go}}
  - {name: rolled, wait: {rest: true}}
faults: [{kill: op, from: {response: {verb: create, resource: pods}, since: installed}}]
`
}

var hastyRollout = rollsPods("true", awaitPods)

var _ = describeVerdicts("a rollout",
	verdictCase{"is harmed if a restart makes the operator forget the pod that it was waiting for", hastyRollout,
		"fail disrupts / killed", "op has 2 pods of app in namespaces/default out of service at once; in a clean run it has at most 1"},
	verdictCase{"is not if the operator looks before each pod", rollsPods(awaitPods, "true"), "pass / killed", "the plan killed it"},
	verdictCase{"is not if it never waits, however long it takes over each pod", rollsPods("true", "sleep 5"), "pass / killed", "the plan killed it"},
	verdictCase{"is not judged if a step deletes something",
		strings.Replace(hastyRollout, "faults:", "  - delete: cm/default/go\nfaults:", 1), "pass / killed", "the plan killed it"},
	verdictCase{"is not judged if a fault hides a point of rest",
		strings.Replace(hastyRollout, "faults: [", "faults: [{delay: {verb: create, resource: pods}, by: 10ms, until: {step: installed}}, ", 1), "pass / killed", "the plan killed it"},
)
