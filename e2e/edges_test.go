package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/tardy/tardy/harness/spec"
)

const (
	flooding = "yes working, please stand by | head -n 200000; "
	hookJob  = "{apiVersion: batch/v1, kind: Job, metadata: {name: hook}, spec: {template: {spec: {serviceAccountName: %s, restartPolicy: Never, containers: [{name: c, image: c}]}}}}"
	// reader may read ConfigMaps once its binding is there.
	reader = `setup:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reads}, rules: [{apiGroups: [""], resources: [configmaps], verbs: [list]}]}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: reads}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reads},
     subjects: [{kind: ServiceAccount, name: reader, namespace: default}]}
`
	asReader = "serviceAccount: default/reader"
	// deniesStatus is a policy against the kubelet's writes.
	deniesStatus = `setup:
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: frozen}, spec: {validations: [{expression: "false"}],
     matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/status]}]}}}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: frozen}, spec: {policyName: frozen, validationActions: [Deny]}}
`
)

var _ = describeVerdicts("the judges read what a program really said:",
	verdictCase{"a name that has a Secret's value in it",
		"setup: [{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {user: postgres}}, {apiVersion: v1, kind: ConfigMap, metadata: {name: postgres-ca}}]\n" +
			"faults: [{late: cm/default/postgres-ca, until: never}]\n" + gate("kubectl get cm postgres-ca"), "pass", onlyWhy},
	verdictCase{"a panic after a flood", operator(flooding+"echo Observed a panic: boom; "+flooding+"echo up; sleep 600", "ready: {log: ^up}"), "fail panic", "boom"},
	verdictCase{"an explanation after a flood",
		lasting + "expect: [{file: '${work}/x'}]\n" + operator(flooding+"kubectl get cm ca; "+flooding+"echo up; sleep 600", "ready: {log: ^up}"), "pass", onlyWhy},
	verdictCase{"a crash long after a signal that it survived",
		"faults: [{kill: op, signal: HUP}]\nsteps: [{wait: {log: again}}]\n" +
			operator("[ -e ${work}/x ] && echo again && sleep 600; trap 'touch ${work}/x' HUP; echo up; until [ -e ${work}/x ]; do sleep 0.01; done; sleep 3; exit 1", "ready: {log: ^up}"),
		"fail unexpected-exit", "op exited 1"},
	verdictCase{"nothing, from an operator whose own create is held",
		wantsFile + operator("kubectl create cm own; touch ${work}/x; sleep 600") + "faults: [{late: cm/default/own, until: {missed: 1, then: 1s}}]", "pass", "recovered"},
	verdictCase{"nothing, from one whose work has not arrived",
		"setup: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: work}}]\nfaults: [{late: sa/default/work, until: never}]\n" + wantsFile +
			operator("kubectl get sa --watch >/dev/null"), "pass", onlyWhy},
)

// review prints whether the reader may list ConfigMaps.
const review = `echo '{"apiVersion":"authorization.k8s.io/v1","kind":"SubjectAccessReview","spec":{"user":"system:serviceaccount:default:reader",` +
	`"resourceAttributes":{"verb":"list","resource":"configmaps","namespace":"default"}}}' | kubectl create -f - -o 'jsonpath={.status.allowed}'`

var _ = describeVerdicts("a miss is",
	verdictCase{"a 403 that a late binding would have allowed", reader + "faults: [{late: rolebindings/default/reads}]\n" + gate("kubectl get cm", asReader), "fail gate-fails", "forbidden"},
	verdictCase{"one that a late Role would have", reader + "faults: [{late: roles/default/reads}]\n" + gate("until kubectl get cm; do sleep 0.1; done", asReader), "pass", "^$"},
	verdictCase{"a review that a late binding would have passed",
		reader + "faults: [{late: rolebindings/default/reads}]\n" + gate("until "+review+" | grep true; do sleep 0.1; done"), "pass", "^$"},
	verdictCase{"no 403 that would have come anyway",
		reader + "faults: [{late: rolebindings/default/reads, until: never}]\n" + gate("! kubectl get secrets", asReader), "inconclusive / never-missed", "no program ran into"},
	verdictCase{"a controller's create that is refused for a late ServiceAccount",
		"setup: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: owner}}]\nfaults: [{late: sa/default/owner, until: never}]\nsteps:\n  - apply: " + fmt.Sprintf(hookJob, "owner") +
			"\n  - wait: {objects: events/default, cel: size(items) > 0}\n  - run: kubectl get job hook >/dev/null; echo timed out; exit 1", "fail gate-silent", "does not name serviceaccounts/default/owner"},
	verdictCase{"not a pod's that nobody looks at",
		"setup: [" + fmt.Sprintf(hookJob, "default") + "]\nfaults: [{late: cm/default/kube-root-ca.crt}]\nsteps: [{wait: {object: cm/default/kube-root-ca.crt}}, {run: 'true'}]",
		"inconclusive / unwatched-pod", "only held up pods/default/hook"},
)

var _ = describeVerdicts("nobody is blamed for",
	verdictCase{"a Job in which nothing runs",
		"setup: [" + fmt.Sprintf(hookJob, "default") + "]\n" + gate("kubectl wait --for=condition=Complete job/hook --timeout=10m", "timeout: 4s"),
		"inconclusive / idle-pod", "still watching jobs/default/hook.* can never end"},
	verdictCase{"a status that Tardy was not allowed to write",
		deniesStatus + "recoverWithin: 2s\nexpect: [{object: pods/default/p, condition: Ready}]\n" + gate("kubectl run p --image=i"), "inconclusive / refused", "Tardy could not"},
)

var _ = describeVerdicts("a knownFailure",
	verdictCase{"passes for the failure that its fault causes", "knownFailure: [converges-833b2731]\n" + late + gate("kubectl get cm ca"), "pass gate-fails", "still there"},
	verdictCase{"fails when the race is fixed and a typo breaks the script",
		"knownFailure: [converges]\n" + late + gate("kubectl wait --for=create cm/ca && kubectl gte cm ca"), "fail gate-fails gate-silent / fails-without-faults", "without its faults too"},
	verdictCase{"is inconclusive if its fault never fired", "knownFailure: [converges]\n" + late + gate("exit 1"), "inconclusive gate-fails / never-missed", "no program ran into"},
)

var _ = It("takes a knownFailure for fixed only if no seed shows it", func() {
	// The run without faults comes first, and the race shows in the second of the three trials after it.
	dir := folder(map[string]string{"s.yaml": header("s") + "knownFailure: [converges]\n" + late +
		gate("echo >> runs; [ $(wc -l < runs) = 3 ] || kubectl wait --for=create cm/ca; kubectl get cm ca")})
	o := run(dir, ".", "--seed", "1", "--seeds", "3", "--parallel", "1")
	Expect(o.status).To(Equal(0), o.said)
	Expect(o.Trials[0].Reasons).To(ConsistOf(HaveSuffix("but did with seed 2")))
	Expect(o.said).NotTo(ContainSubstring("FAIL"))
	fixed := run(dir, ".", "--seed", "1", "--seeds", "2", "--parallel", "1")
	Expect(fixed.status).To(Equal(1))
	Expect(fixed.said).To(ContainSubstring("if the bug is fixed"))
})

// saved is what kubectl get prints, in brief, of a Deployment and a ConfigMap that it owns.
const saved = `setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: owned, uid: b, resourceVersion: "2", ownerReferences: [{apiVersion: v1, kind: Secret, name: owner, uid: a}]}}
  - {apiVersion: v1, kind: Secret, metadata: {name: owner, uid: a, resourceVersion: "1"}}
`

var _ = describeVerdicts("the setup keeps",
	verdictCase{"an object whose owner gets a new uid", saved + "settle: 1s\nexpect: [{object: cm/default/owned, cel: \"self.metadata.ownerReferences[0].uid != 'a'\"}]", "pass", "^$"},
	verdictCase{"a custom resource's status", `setup:
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {group: example.com, scope: Namespaced,
     names: {plural: widgets, kind: Widget}, versions: [{name: v1, served: true, storage: true, subresources: {status: {}},
     schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
  - {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, status: {phase: Done}}
expect: [{object: widgets/default/w, cel: "self.status.phase == 'Done'"}]`, "pass", "^$"},
)

var _ = It("takes a dump of a cluster as a setup", func() {
	dir := folder(map[string]string{
		"dump.yaml": header("dump") + "setup: [" + fmt.Sprintf(hookJob, "default") + "]\n" + gate(`kubectl create deployment web --image=i --replicas=2 && kubectl create cm settings &&
			kubectl rollout status deployment/web && kubectl wait '--for=jsonpath={.status.ready}=1' job/hook &&
			kubectl get pods -o name > pods && kubectl get deploy,rs,pod,job,cm -o yaml > objects.txt`),
		"load.yaml": header("load") + "setup: [objects.txt]\n" + gate("kubectl rollout status deployment/web && sleep 1 && kubectl get cm settings && kubectl get pods -o name | diff - pods"),
	})
	for _, file := range []string{"dump.yaml", "load.yaml"} {
		o := run(dir, file)
		Expect(o.status).To(Equal(0), o.said)
	}
})

var _ = It("warns of a variable that looks misspelt, and runs all the same", func() {
	dir := folder(map[string]string{"s.yaml": header("s") + "vars: {build: fixed}\n" + gate("echo ${biuld}")})
	Expect(tardy(dir, "validate", ".").Err).To(gbytes.Say(`warning: s.yaml:6: .*did you mean \$\{build\}`))
	o := run(dir, ".")
	Expect(o.status).To(Equal(0))
	Expect(o.Warnings).To(HaveLen(1))
})

var _ = It("gives each trial a TMPDIR of its own, and ends a daemon with its trial", func() {
	dir := folder(map[string]string{"s.yaml": header("s") + gate(`mkdir "$TMPDIR/mine" && flock --nonblock lock true &&
		{ setsid env -i flock lock /bin/sleep 600 >/dev/null 2>&1 & } && while flock --nonblock lock true; do sleep 0.01; done`)})
	Expect(run(dir, ".", "--seeds", "2", "--parallel", "1").Trials).To(HaveEach(spec.Pass()))
})

var _ = It("writes no Secret's value into a check's finding, a plan, an error or the line that runs it again", func() {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: '${password}', b: 'CANARY\"<&>two'}}"
	dir := folder(map[string]string{"s.yaml": header("s") + "vars: {password: x}\nrecoverWithin: 100ms\nsetup: [{apiVersion: v1, kind: List, items: [" + secret + "]}]\n" +
		`steps:
  - patch: {object: secrets/default/s, merge: {stringData: {c: CANARY-three}}}
  - run: kubectl get secret s -o json; kubectl get secret s -o 'go-template={{range .data}}{{. | base64decode | printf "%q\n"}}{{end}}'
expect: [{object: secrets/default/s, cel: "self.data.a == 'x'"}]`})
	o := run(dir, ".", "--set", "password=CANARY-one")
	Expect(o.status).To(Equal(1))
	found, _ := exec.Command("grep", "-rE", "CANARY|Q0FOQVJZ", o.out).CombinedOutput()
	Expect(string(found) + o.said).NotTo(MatchRegexp("CANARY|Q0FOQVJZ"))
})

var _ = It("notes a kubectl that is too far from the server's version", func() {
	asking := func(name, agent string) string {
		return header(name) + gate("curl --silent --insecure --user-agent "+agent+" $(kubectl config view --output 'jsonpath={..server}')/version")
	}
	o := run(folder(map[string]string{"a.yaml": asking("far", "kubectl/v1.36.3"), "b.yaml": asking("near", "kubectl/v1.35.0")}), ".")
	Expect(o.trial("far").Notes).To(ConsistOf(HavePrefix("kubectl 1.36 is more than one minor version")))
	Expect(o.trial("near").Notes).To(BeEmpty())
})

var _ = It("puts its own kubectl before the user's only when it is told to", func() {
	dir := folder(map[string]string{"bin/kubectl": "#!/bin/sh\nexit 1\n", "s.yaml": header("s") + gate("kubectl get nodes")})
	GinkgoT().Setenv("PATH", filepath.Join(dir, "bin")+":"+os.Getenv("PATH"))
	for value, status := range map[string]int{"": 1, "1": 0} {
		GinkgoT().Setenv("TARDY_OWN_KUBECTL", value)
		Expect(run(dir, "s.yaml").status).To(Equal(status))
	}
})
