package e2e_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tardy/tardy/harness"
)

// verdictCase is a scenario without its header, and what must come of it.
type verdictCase struct {
	text, body string
	// want is the verdict, the rules that were broken, those of warnings with a question mark, and after a slash the excuses and doubts that applied.
	// says matches a finding, a reason or a note.
	want, says string
}

// onlyWhy matches a pass under lasting faults, which says why it passes and nothing else.
const onlyWhy = `^(the fault .* never ends, so .*\n?)+$`

// describeVerdicts runs all the cases in one go, since they can share control planes, and checks each in a spec.
func describeVerdicts(subject string, cases ...verdictCase) bool {
	return describeVerdictsWith(nil, subject, cases...)
}

func describeVerdictsWith(flags []string, subject string, cases ...verdictCase) bool {
	return Describe(subject, Ordered, ContinueOnFailure, func() {
		var o outcome
		BeforeAll(func() {
			files := map[string]string{}
			for i, c := range cases {
				files[fmt.Sprintf("%02d.yaml", i)] = header(fmt.Sprint("case-", i)) + c.body
			}
			o = run(folder(files), append([]string{".", "--seed", "1"}, flags...)...)
		})
		for i, c := range cases {
			It(c.text, func() {
				t := o.trial(fmt.Sprint("case-", i))
				said := slices.Concat(t.Reasons, t.Notes)
				for _, finding := range slices.Concat(t.Findings, t.Warnings) {
					said = append(said, finding.Message)
				}
				Expect(rulesOf(t)).To(Equal(c.want), t.Story())
				Expect(strings.Join(said, "\n")).To(MatchRegexp(c.says))
			})
		}
	})
}

func rulesOf(t harness.Trial) string {
	words := []string{string(t.Verdict)}
	for _, finding := range t.Findings {
		words = append(words, finding.Rule)
	}
	for _, warning := range t.Warnings {
		words = append(words, "?"+warning.Rule)
	}
	if len(t.Rules) > 0 {
		words = slices.Concat(words, []string{"/"}, t.Rules)
	}
	return strings.Join(slices.Compact(words), " ")
}

const (
	withCA  = "setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: ca}}, {apiVersion: v1, kind: ConfigMap, metadata: {name: key}}]\n"
	late    = withCA + "faults: [{late: cm/default/ca}]\n"
	lasting = withCA + "faults: [{late: cm/default/ca, until: never}]\n"
	quietly = "kubectl get cm ca >/dev/null 2>&1"
)

func gate(script string, keys ...string) string {
	return fmt.Sprintf("steps:\n  - name: gate\n    run: %q\n    %s\n", script, strings.Join(keys, "\n    "))
}

func operator(script string, keys ...string) string {
	return fmt.Sprintf("operators:\n  - name: op\n    run: %q\n    %s\n", script, strings.Join(keys, "\n    "))
}

// killedAfter has an operator killed as it creates an object of the kind. Its next run goes on with the script.
func killedAfter(kind, script string) string {
	api := map[string]string{"Lease": "coordination.k8s.io/v1", "ConfigMap": "v1"}[kind]
	return "faults: [{kill: op, from: {response: {verb: create}}}]\n" + operator(
		fmt.Sprintf(`echo '{"apiVersion": %q, "kind": %q, "metadata": {"name": "x"}}' | kubectl create -f -; %s; sleep 600`, api, kind, script), "ready: {log: ^up}")
}

var _ = describeVerdicts("converges",
	verdictCase{"fails a one-try gate under a late ConfigMap", late + gate("kubectl get cm ca"), "fail gate-fails", `gate exited 1 with .*"ca" not found`},
	verdictCase{"passes a patient one", late + gate("until kubectl get cm ca; do sleep 0.1; done"), "pass", "^$"},
	verdictCase{"passes one that has retries", withCA + "faults: [{late: cm/default/ca, until: {missed: 2, atMost: 1m}}]\n" + gate("kubectl get cm ca", "retries: 2"), "pass", "^$"},
	verdictCase{"fails one whose retries run out", withCA + "faults: [{late: cm/default/ca, until: {missed: 3, atMost: 1m}}]\n" + gate("kubectl get cm ca", "retries: 2"), "fail gate-fails", "exited 1"},
	verdictCase{"passes one that fails well under a lasting fault", lasting + gate("kubectl get cm ca"), "pass", onlyWhy},
	verdictCase{"fails one that hangs under a lasting fault", lasting + gate("kubectl get cm ca; trap '' TERM; sleep 600", "timeout: 3s"), "fail gate-hangs", "gate hangs"},
	verdictCase{"fails one that had to succeed", lasting + gate("kubectl get cm ca", "outcome: succeeds"), "fail must-succeed", "must be success"},
	verdictCase{"prints the value that an expectation found",
		withCA + "recoverWithin: 100ms\nexpect: [{object: cm/default/ca, cel: \"self.metadata.name == 'x'\"}, {object: cm/default/ca, condition: Ready}]",
		"fail unmet", `metadata.name is "ca", want "x"\n.*no condition Ready`},
	verdictCase{"fails an expectation that does not stay true",
		"recoverWithin: 100ms\nsettle: 1m\nexpect: [{file: '${work}/x'}]\n" + operator("touch ${work}/x; echo up; sleep 0.3; rm ${work}/x; sleep 600", "ready: {log: up}"),
		"fail unmet", `the file \$\{work\}/x does not exist`},
	verdictCase{"fails a wait that never ends, and skips the rest",
		"steps: [{wait: {object: cm/default/x}, timeout: 200ms}, {run: exit 1}]", "fail step-fails", "^step-1 gave up after 200ms: configmaps/default/x does not exist$"},
	verdictCase{"gives a leader that was killed on its way to being ready the time to sit out its lease",
		killedAfter("Lease", "sleep 31; kubectl label lease x taken=again; echo up"), "pass / killed", ""},
	verdictCase{"gives no such time to one that had no lease", killedAfter("ConfigMap", "echo starting"), "fail not-ready / killed", "op was not ready after 30s"},
	verdictCase{"says how a request was refused whose reply it waited for",
		"faults: [{reject: {verb: get, name: x}, code: 403}]\n" + operator("kubectl get cm x; sleep 600", "ready: {response: {verb: get, name: x}}", "readyWithin: 2s"),
		"fail not-ready", "was last answered with 403"},
	verdictCase{"runs a killed gate again",
		"faults: [{kill: gate, from: {request: {verb: create}}}]\n" + gate("kubectl create cm x"), "pass", "^$"},
)

var _ = describeVerdicts("explains",
	verdictCase{"fails a bare timeout, and gives a message that would pass",
		lasting + gate(quietly+"; echo timed out waiting for the condition; exit 1"), "fail gate-silent",
		`"timed out waiting for the condition", which does not name configmaps/default/ca; "waiting for configmap default/ca" would pass`},
	verdictCase{"passes that very message", lasting + gate(quietly+"; echo waiting for configmap default/ca; exit 1"), "pass", onlyWhy},
	verdictCase{"passes the words for a broken connection when a reply is lost",
		withCA + "faults: [{lose: {verb: delete}}]\n" + gate("kubectl delete cm ca"), "fail gate-fails", "gate exited 1"},
	verdictCase{"fails a progress line", lasting + gate(quietly+"; echo fetching configmap ca; exit 1"), "fail gate-silent", "does not say that anything is wrong"},
	verdictCase{"wants each thing that was asked for by name",
		withCA + "faults: [{late: cm/default/ca, until: never}, {late: cm/default/key, until: never}]\n" + gate(quietly+"; kubectl get cm key"),
		"fail gate-silent", "does not name configmaps/default/ca;"},
	verdictCase{"wants only one of those that were merely listed",
		withCA + "faults: [{late: cm/default/ca, until: never}, {late: cm/default/key, until: never}]\n" + gate("kubectl get cm -o name; kubectl get cm key"), "pass", onlyWhy},
	verdictCase{"does not want what came in the end",
		withCA + "faults: [{late: cm/default/ca, until: {missed: 1}}, {late: cm/default/key, until: never}]\n" + gate(quietly+"; "+quietly+"; kubectl get cm key"), "pass", onlyWhy},
	verdictCase{"takes mentions in place of its own rule",
		withCA + "faults: [{late: cm/default/ca, until: never, mentions: E42}]\n" + gate(quietly+"; echo E42; exit 1"), "pass", onlyWhy},
	verdictCase{"fails what does not match mentions",
		withCA + "faults: [{late: cm/default/ca, until: never, mentions: E42}]\n" + gate("kubectl get cm ca"), "fail gate-silent", "does not match /E42/"},
	verdictCase{"fails an operator that is held up in silence",
		lasting + "explainWithin: 300ms\nexpect: [{file: '${work}/x'}]\n" + operator("echo working; until "+quietly+"; do echo working; sleep 0.1; done"),
		"fail operator-silent", `op was held up for .* and last said "working"`},
	verdictCase{"passes an operator that logs the cause",
		lasting + "expect: [{file: '${work}/x'}]\n" + operator("until kubectl get cm ca; do sleep 0.1; done"), "pass", onlyWhy},
	verdictCase{"passes an operator that says it only in an Event",
		lasting + "expect: [{file: '${work}/x'}]\n" + operator(`echo '{apiVersion: v1, kind: Event, metadata: {name: e}, type: Warning, message: no configmap ca,
			involvedObject: {namespace: default}}' | (echo ---; tr -d '\t') | kubectl create -f - >/dev/null; `+quietly+"; sleep 600"), "pass", onlyWhy},
	verdictCase{"passes an operator that says it only in a condition, and clears that",
		withCA + "faults: [{late: cm/default/ca, until: {missed: 1, then: 1s}}]\nexplainWithin: 100ms\nexpect: [{file: '${work}/x'}]\n" +
			operator(degrade("True")+"until "+quietly+"; do :; done; touch ${work}/x; sleep 1.2; "+degrade("False")+"sleep 600"), "pass", "recovered once it ended"},
	verdictCase{"fails a condition that outlives the fault",
		late + "recoverWithin: 1s\n" + operator(degrade("True")+"until "+quietly+"; do :; done; echo up; sleep 600", "ready: {log: up}"),
		"fail lingering", "namespaces/default still has Degraded=True"},
)

func degrade(status string) string {
	return `kubectl patch ns default --subresource=status --type=merge -o name -p '{"status": {"conditions": [{"type": "Degraded", "status": "` +
		status + `", "message": "configmap ca is missing"}]}}'; `
}

// flash makes an object exist for a single revision.
const flash = "{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: x, labels: {flash: a}}}}, {delete: cm/default/x}"

const (
	briefly  = withCA + "faults: [{late: cm/default/ca, until: {missed: 1, then: 200ms}}]\n"
	computes = "timeout 0.6 sh -c 'while :; do :; done'"
)

var _ = describeVerdicts("honest-exit and always",
	verdictCase{"fail a gate that exits 0 although its guard is false",
		lasting + gate(quietly+"; exit 0", "guards: [{object: cm/default/ca}]"), "fail false-guard", "although configmaps/default/ca does not exist"},
	verdictCase{"fail one whose outcome is fails", lasting + gate(quietly+"; exit 0", "outcome: fails"), "fail must-fail", "must be failure"},
	verdictCase{"pass one whose guard holds", late + gate("kubectl wait --for=create cm/ca", "guards: [{object: cm/default/ca}, {file: .}]"), "pass", "^$"},
	verdictCase{"pass one whose guard turned false only after its last read",
		withCA + "faults: [{do: [{delete: cm/default/ca}], from: {response: {verb: get, name: ca}}}]\n" + gate("kubectl get cm ca", "guards: [{object: cm/default/ca}]"), "pass", "^$"},
	verdictCase{"fail one whose guard turned false before its last read",
		withCA + "faults: [{do: [{delete: cm/default/ca}], from: {response: {verb: get, name: key}}}]\n" +
			gate("kubectl get cm ca key; kubectl get cm ca; true", "guards: [{object: cm/default/ca}]"), "fail false-guard", "does not exist"},
	verdictCase{"fail one that has decided, and is still computing when the fault is due to end",
		briefly + gate("kubectl get cm ca; "+computes+"; true", "guards: [{object: cm/default/ca}]"), "fail false-guard", "does not exist"},
	verdictCase{"pass one that computes for that long, and then asks a last time",
		briefly + gate("kubectl get cm ca; "+computes+"; kubectl get cm ca", "guards: [{object: cm/default/ca}]"), "pass", "^$"},
	verdictCase{"fail a panic", gate(`echo 'panic: boom'; echo; echo 'goroutine 1 [running]:'`), "fail panic", `gate panicked: "panic: boom"`},
	verdictCase{"pass talk of a panic", gate("echo 'panic: no need to'"), "pass", "^$"},
	verdictCase{"fail a state that lasts for one revision",
		"always: [{objects: cm/default, selector: flash, cel: size(items) == 0}]\nsteps: [" + flash + "]", "fail broken", "size.items. is 1, want 0, after create configmaps/default/x"},
	verdictCase{"pass an invariant that holds after every change",
		"always: [{objects: cm/default, selector: flash, cel: size(items) <= 1}, {requests: {verb: create}, cel: count <= 1}]\nsteps: [" + flash + ", " + flash + ", {run: kubectl create cm y}]", "pass", "^$"},
	verdictCase{"fail a count of requests",
		"always: [{requests: {verb: create, resource: cm}, cel: count <= 1}]\n" + gate("kubectl create cm x; kubectl create cm y"), "fail broken", "count is 2, want at most 1"},
	verdictCase{"fail a count of accepted requests, of which one lost its reply",
		"always: [{requests: {verb: create}, accepted: true, cel: count <= 1}]\nfaults: [{lose: {name: x}}]\n" + gate("kubectl create cm x; kubectl create cm y"), "fail broken", "accepted: count is 2"},
	verdictCase{"pass such a count when the others were refused or dry runs",
		"always: [{requests: {verb: create}, accepted: true, cel: count <= 1}]\nfaults: [{reject: {name: x}}]\n" +
			gate("kubectl create cm y --dry-run=server; for try in 1 2 3; do kubectl create cm x; done; true"), "pass", "^$"},
)

const (
	mounted = "mounts: [{configMap: default/ca}]"
	// repeat plays a program that asks for a missing ConfigMap again and again, with a pause.
	repeat = "steps: [{name: gate, run: [%q], env: {TARDY_TEST_REPEAT: %s}}]\n"
)

// init plays that program when the suite's own binary is run as a gate.
func init() {
	pause, err := time.ParseDuration(os.Getenv("TARDY_TEST_REPEAT"))
	if err != nil {
		return
	}
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		panic(err)
	}
	config.QPS = -1
	client := kubernetes.NewForConfigOrDie(config)
	for range 80 {
		time.Sleep(pause)
		_, _ = client.CoreV1().ConfigMaps("default").Get(context.Background(), "x", metav1.GetOptions{})
	}
	os.Exit(0)
}

// restarted is a step that keeps the trial on until an operator says that it runs again, however slow it is to exit.
const restarted = "{wait: {log: ^again}}"

// pausedLeader has an operator take a Lease of some seconds, and exit when it is continued after a pause.
func pausedLeader(seconds int, pause string) string {
	lease := fmt.Sprintf(`{"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "x"}, "spec": {"leaseDurationSeconds": %d}}`, seconds)
	return operator("echo '"+lease+"' | kubectl create -f - || { kubectl label lease x taken=again; echo again; sleep 600; }; trap 'exit 1' CONT; echo up; while :; do sleep 0.01; done", "ready: {log: ^up}") +
		"faults: [{pause: op, until: {after: " + pause + "}}]\nsteps: [" + restarted + "]"
}

var _ = describeVerdicts("restarts, backs-off and the verdict",
	verdictCase{"fail an operator that exits by itself",
		operator("[ -e ${work}/ran ] && echo again && sleep 600; touch ${work}/ran; echo bye; exit 3", "ready: {log: bye}") + "steps: [" + restarted + "]",
		"fail unexpected-exit", `op exited 3 with "bye"`},
	verdictCase{"pass one that restarts for a changed mount",
		withCA + operator("[ -e ${mounts}/ca/k ] && echo again && sleep 600; echo up; until [ -e ${mounts}/ca/k ]; do sleep 0.01; done", mounted, "ready: {log: up}") +
			"steps: [{patch: {object: cm/default/ca, merge: {data: {k: v}}}}, " + restarted + "]", "pass / mount-changed", "expected: its mounted files appeared"},
	verdictCase{"pass one that the plan killed", operator("sleep 600") + "faults: [{kill: op}]", "pass / killed", "the plan killed it"},
	verdictCase{"pass one that loses its lease to a pause", pausedLeader(2, "1500ms"), "pass / lost-lease", "lost its lease"},
	verdictCase{"fail one that exits although its lease had long to run", pausedLeader(600, "100ms"), "fail unexpected-exit", "op exited 1"},
	verdictCase{"pass one that exits naming what it lacks", late + operator("kubectl get cm ca && echo up && sleep 600", "ready: {log: up}"), "pass / said-why", "and said so"},
	verdictCase{"fail one that exits and does not", late + operator(quietly+" && echo up && sleep 600", "ready: {log: up}"), "fail unexpected-exit", "without a word"},
	verdictCase{"fail a hot loop", fmt.Sprintf(repeat, os.Args[0], "0s"), "fail hot-loop", "gate repeats get configmaps/default/x"},
	verdictCase{"pass a poll", fmt.Sprintf(repeat, os.Args[0], "50ms"), "pass", "^$"},
	verdictCase{"are inconclusive when nobody ran into a fault", late + gate("true"), "inconclusive / never-missed", `no program ran into the fault "late configmaps/default/ca"`},
	verdictCase{"are inconclusive when a fault never began", withCA + "faults: [{kill: gate, from: {log: never}}]\n" + gate("true"), "inconclusive / never-began", "never began"},
	verdictCase{"are inconclusive at the trial's timeout", "timeout: 2s\n" + gate("sleep 600"), "inconclusive / trial-timeout", "timeout of 2s"},
	verdictCase{"leave out a judge that is turned off", "judges: {converges: false}\n" + gate("exit 1"), "pass", "^$"},
	verdictCase{"pass a known failure", "knownFailure: [converges]\n" + gate("exit 1"), "pass gate-fails", "still there"},
	verdictCase{"fail a known failure that has gone", "knownFailure: [converges]\n" + gate("true"), "fail", "if the bug is fixed, remove it"},
	verdictCase{"fail a known failure with company", "knownFailure: [converges]\n" + lasting + gate(quietly, "outcome: succeeds"), "fail must-succeed gate-silent", `knownFailure lists \[converges\], which does not cover explains-`},
)

var _ = describeVerdicts("triggers",
	verdictCase{"begin a fault after one step and before the next",
		withCA + "faults: [{reject: {verb: get, name: ca}, from: {step: first}}]\nsteps: [{name: first, run: kubectl get cm ca}, {run: '! kubectl get cm ca'}]", "pass", "^$"},
	verdictCase{"end one after a step",
		withCA + "faults: [{late: cm/default/ca, until: {step: first, atMost: 1m}}]\nsteps: [{name: first, run: '! kubectl get cm ca'}, {run: kubectl get cm ca}]", "pass", "^$"},
	verdictCase{"end one before the server sees the nth request",
		withCA + "faults: [{late: cm/default/ca, until: {request: {name: ca, nth: 3}, atMost: 1m}}]\n" + gate("! kubectl get --raw /api/v1/namespaces/default/configmaps/ca && "+
			"! kubectl get --raw /api/v1/namespaces/default/configmaps/ca && kubectl get --raw /api/v1/namespaces/default/configmaps/ca"), "pass", "^$"},
	verdictCase{"follow a log line and another fault's end",
		withCA + "faults: [{name: a, late: cm/default/ca, until: {log: ^go$, atMost: 1m}}, {late: cm/default/key, until: {ended: a, then: 10ms, atMost: 1m}}]\n" +
			gate("! kubectl get cm ca && ! kubectl get cm key && echo go && kubectl wait --for=create cm/key && kubectl get cm ca"), "pass", "^$"},
	verdictCase{"fire after a time, or at most after one",
		withCA + "faults: [{late: cm/default/ca, until: {log: never, atMost: 200ms}}]\nsteps: [{wait: {after: 10ms}}, {wait: {object: cm/default/ca}}, {run: kubectl get cm ca}]", "inconclusive / never-missed",
		`(?s)no program ran into.*ended by its atMost of 200ms: no line of output matched /never/`},
	verdictCase{"say what a fault still waited for when its atMost ended it",
		withCA + "faults: [{late: cm/default/ca, until: {missed: 2, atMost: 1ms}}]\nsteps: [{wait: {object: cm/default/ca}}, {run: kubectl get cm ca}]",
		"inconclusive / never-missed", "ended by its atMost of 1ms: 0 of 2 misses came"},
	verdictCase{"let the controller manager miss when there is no other program",
		"faults: [{late: {objects: pods/default}}]\nsteps:\n  - apply: {apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}}}\n" +
			"expect: [{object: jobs/default/j, cel: self.status.ready == 1}]", "pass", "^$"},
	verdictCase{"kill the controller manager, which comes back",
		"faults: [{kill: controller-manager}]\nsteps: [{apply: {apiVersion: v1, kind: Namespace, metadata: {name: new}}}]\nexpect: [{object: sa/new/default}]", "pass", "^$"},
	verdictCase{"see garbage collected and a pod's deletion finished",
		gate("kubectl create deployment d --image=i && kubectl rollout status deployment/d && kubectl delete deployment d") +
			"expect: [{objects: pods, cel: size(items) == 0}]", "pass", "^$"},
	verdictCase{"see no pod start without the kubelet, and no controller when they are off",
		"cluster: {controllers: [], kubelet: false}\nsetup: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}]\nsettle: 300ms\n" + gate("kubectl run p --image=i") +
			"expect: [{object: pods/default/p, cel: \"self.status.phase == 'Pending'\"}, {object: cm/default/kube-root-ca.crt, absent: true}]", "pass", "^$"},
)

// troubled runs a command only when it finds the ConfigMap missing, and then waits for that.
func troubled(command string) string {
	return late + "judges: {same-end: true}\nrecoverWithin: 1s\n" + gate(quietly+" || { "+command+"; kubectl wait --for=create cm/ca; }")
}

// Each of these has three clean runs, which mostly wait, and which the default number of control planes does not count.
var _ = describeVerdictsWith([]string{"--parallel", "3"}, "same-end",
	verdictCase{"fails a program that deletes what it should have left", troubled("kubectl delete cm key"), "fail differs", "configmaps/default/key does not exist, but does"},
	verdictCase{"fails one that leaves something behind", troubled("kubectl create cm stray"), "fail differs", "configmaps/default/stray exists, but does not"},
	verdictCase{"passes one that undoes what it did", troubled("kubectl label cm key waiting=yes; kubectl label cm key waiting-"), "pass", "^$"},
	verdictCase{"passes one that only leaves a time in an annotation", troubled("kubectl annotate cm key retried=2030-01-02T03:04:05Z"), "pass", "^$"},
	verdictCase{"warns of a label that is left behind", troubled("kubectl label cm key waiting=yes"), "pass ?differs", "metadata.labels.waiting is"},
	verdictCase{"leaves out what the scenario says may differ",
		troubled("kubectl create cm stray") + "\nsameEnd: {ignore: [{objects: cm/default/stray}]}", "pass", "^programs create configmaps"},
	verdictCase{"notes extra creates and deletes", troubled("kubectl create cm stray; kubectl delete cm stray"), "pass", "programs create configmaps 1 times"})

// awaitsOwner has a gate list a Deployment's late ReplicaSets, and give up with the words.
func awaitsOwner(words string) string {
	return `setup: [{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: c}]}}}}]
faults: [{late: {objects: replicasets/default}, until: never}]
steps:
  - wait: {requests: {program: controller-manager, verb: create, resource: replicasets}, cel: count > 0, then: 200ms}
  - run: kubectl get replicasets >/dev/null 2>&1; echo ` + words + "; exit 1"
}

var _ = describeVerdicts("explains, for a late object that a controller makes,",
	verdictCase{"passes a gate that names its owner", awaitsOwner("deployment shop is not ready"), "pass", onlyWhy},
	verdictCase{"passes one that names the kind that it listed", awaitsOwner("no replicasets found"), "pass", onlyWhy},
	verdictCase{"fails one that names neither", awaitsOwner("deadline exceeded"), "fail gate-silent", "does not name replicasets/default"})
