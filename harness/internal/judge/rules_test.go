package judge

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

func gateWith(keys string) string { return "steps: [{name: gate, run: x, " + keys + "}]\n" }

func stepFails(program, path, message string) *story {
	return written().add(trace.Event{Type: trace.StepEnd, Program: program, Check: path, Failed: true, Message: message})
}

const aTest = "steps: [{name: gate, test: x, only: TestA}]\n"

var convergesExamples = []example{
	{"a test fails", aTest, written().start("gate").say("gate", "    a_test.go:7: no ca", "--- FAIL: TestA (1s)").exit("gate", 1).done().end(),
		"fail test-fails", `^the test "TestA" fails at a_test.go:7: "no ca"$`},
	{"a test hangs", aTest, written().start("gate").hang().done().end(), "fail test-fails", "still running after 10m"},
	{"a test that passes may print what it likes", aTest, written().start("gate").say("gate", "panic: boom", "", "goroutine 1 [running]:").exit("gate", 0).done().end(), "pass", "^$"},
	{"a test need not explain a lasting fault", aTest + lasting, written().gateMisses().exit("gate", 1).done().end(), "pass", "no finding under a fault that never ends"},
	{"a test only makes work", "steps: [{name: gate, test: x, stopAt: never}]", written().start("gate").exit("gate", 1).done().end(), "pass", "^$"},
	{"an expectation is unmet", wantsOut, written().check("expect[0]", noOut).end(noOut), "fail unmet", noOut},
	{"an expectation comes true", wantsOut, written().check("expect[0]", noOut).check("expect[0]", "").end(), "pass", "^$"},
	{"a gate fails", aGate, written().start("gate").exit("gate", 1, "no").done().end(), "fail gate-fails", `gate exited 1 with "no"`},
	{"a gate succeeds at its last try", aGate, written().start("gate").exit("gate", 1).start("gate").exit("gate", 0).done().end(), "pass", "^$"},
	{"a gate fails well under a lasting fault", aGate + lasting, written().gateMisses().exit("gate", 1, named).done().end(), "pass", "^the fault .* never ends, so it is no finding that gate exited 1.*$"},
	{"that gate had to succeed", gateWith("outcome: succeeds") + lasting, written().gateMisses().exit("gate", 1, named).done().end(), "fail must-succeed", "must be success"},
	{"a gate hangs", aGate, written().start("gate").hang().done().end(), "fail gate-hangs", "still running after 30s, without a word"},
	{"a gate hangs on a watch", aGate, written().start("gate").ask("gate", "get", ca).ask("gate", "watch", job).hang("wait").done().end(),
		"fail gate-hangs", `still watching jobs/default/hook after 30s, having last said "wait"`},
	{"a gate hangs in a poll", aGate, written().start("gate").ask("gate", "get", job).ask("gate", "get", job).hang().done().end(),
		"fail gate-hangs", "still repeating get jobs/default/hook"},
	{"a gate hangs on a reply", aGate + lasting, written().begin(1, ca).start("gate").held("gate", ca).hang().done().end(),
		"fail gate-hangs", "still waiting for the reply to create configmaps/default/ca"},
	{"an operator is not ready", anOperator, stepFails("op", "", "op was not ready").end(), "fail not-ready", "not ready"},
	{"an operator is not ready under a lasting fault", anOperator + lasting,
		written().begin(1, ca).miss(1, "op", ca).add(trace.Event{Type: trace.StepEnd, Program: "op", Message: "op was not ready"}).end(), "pass", "not ready"},
	{"a step fails", "steps: [{wait: {file: x}}]", stepFails("", "steps[0]", "it gave up").end(), "fail step-fails", "gave up"},
	{"a step of a fault fails", "", stepFails("", "faults[0].do[0]", "it gave up").end(), "pass", "gave up"},
	{"an operator is waiting for a lease", anOperator + wantsOut,
		written().add(trace.Event{Type: trace.Change, Object: lease, Lease: time.Minute, Holder: "old"}).start("op").ask("op", "get", lease).end(noOut),
		"fail unmet", "op is waiting for leases/default/leader, which old holds for 1m0s"},
}

func degraded(status string) trace.Event {
	return trace.Event{Type: trace.Conditions, Object: widget, Conditions: []object.Condition{{Type: "Degraded", Status: status, Message: named}}}
}

func webhookFailsGate(lastWords string) *story {
	return written().begin(1, ca).start("op").miss(1, "op", ca).start("gate").
		request("gate", "create", widget).reply(500, `Internal error occurred: failed calling webhook "check.example.com": refused`).
		exit("gate", 1, lastWords).done().end()
}

var explainsExamples = []example{
	{"a gate is vague", aGate + lasting, written().gateMisses().exit("gate", 1, vague).done().end(), "fail gate-silent", "does not name configmaps/default/ca"},
	{"a gate need not name what was only delayed", aGate + "faults: [{late: configmaps/default/ca, until: never}, {delay: {name: key}, by: 1s}]",
		written().begin(2, key).gateMisses().request("gate", "get", key).missing(2, key).reply(200, "").exit("gate", 1, named).done().end(), "pass", "^the fault .* never ends, so it is no finding that gate exited 1.*$"},
	{"a gate only traces its commands", aGate + lasting, written().gateMisses().exit("gate", 1, "+ kubectl wait cm/ca --timeout=1s").done().end(), "fail gate-silent", "without a word"},
	{"a gate explains in indented JSON", aGate + lasting,
		written().gateMisses().exit("gate", 1, "{", `  "level": "error",`, `  "msg": "cannot read",`, `  "name": "ca"`, "}").done().end(), "pass", "^the fault .* never ends, so it is no finding that gate exited 1.*$"},
	{"a gate names the webhook that the fault took down", anOperator + aGate + lasting, webhookFailsGate(`failed calling webhook "check.example.com"`), "pass", "^the fault .* never ends, so it is no finding that gate exited 1.*$"},
	{"that gate names nothing", anOperator + aGate + lasting, webhookFailsGate(vague), "fail gate-silent", "does not name"},
	{"an operator is silent", anOperator + wantsOut + lasting, written().operatorStarts(ca).miss(1, "op", ca).say("op", "working").pass(3 * time.Second).end(),
		"fail operator-silent", `held up for 3s and last said "working"`},
	{"an operator explains", anOperator + wantsOut + lasting, written().operatorStarts(ca).miss(1, "op", ca).say("op", named).pass(3 * time.Second).end(), "pass", "^the fault .* never ends, so it is enough that op said.*$"},
	{"an operator is held up only briefly", anOperator + wantsOut + lasting, written().operatorStarts(ca).miss(1, "op", ca).pass(time.Second).end(), "pass", "^the fault .* never ends, so the programs did not have to converge.*$"},
	{"a program that joined later is silent", wantsOut + lasting,
		written().add(trace.Event{Type: trace.Join, Program: "op", Role: plan.Operator}).operatorStarts(ca).miss(1, "op", ca).pass(3 * time.Second).end(), "fail operator-silent", "op was"},
	{"a condition outlives the fault", anOperator + late,
		written().begin(1, ca).start("op").miss(1, "op", ca).ask("op", "update", widget).add(degraded("True")).ended(1).end(), "fail lingering", "still has Degraded=True"},
	{"clean runs end with it too", anOperator + late,
		afterCleanRunWith(degraded("True")).begin(1, ca).start("op").miss(1, "op", ca).ask("op", "update", widget).add(degraded("True")).ended(1).end(), "pass", "^$"},
	{"they end without it", anOperator + late,
		afterCleanRunWith(degraded("False")).begin(1, ca).start("op").miss(1, "op", ca).ask("op", "update", widget).add(degraded("True")).ended(1).end(), "fail lingering", ""},
	{"a condition is cleared", anOperator + late,
		written().begin(1, ca).start("op").miss(1, "op", ca).ask("op", "update", widget).add(degraded("True")).ended(1).add(degraded("False")).end(), "pass", "^$"},
}

var guarded = gateWith("guards: [{object: configmaps/default/ca}]")

func hotLoop(s *story, tries int, pause time.Duration) *story {
	return s.repeat(tries, func(s *story) *story { return s.pass(pause).request("op", "get", ca).reply(404, "not found") }).end()
}

func watchesItems(count int) *story {
	s := written().ask("op", "watch", all(widget))
	for i := range count {
		s.add(trace.Event{Type: trace.Change, Verb: "create", Object: object.ID{Resource: widget.Resource, Namespace: "default", Name: fmt.Sprint(i)}})
	}
	return s
}

// harmed is a trial that ends with one harm, after its fault, if it has one, has fired.
func harmed(deed trace.Deed, isMinor bool) *story {
	return harmedAfter(written().begin(1, ca), deed, isMinor)
}

func harmedAfter(s *story, deed trace.Deed, isMinor bool) *story {
	harm := trace.Harm{Place: trace.Place{Object: ca, Minor: isMinor}, Deed: deed, Program: "op", Text: "op did harm"}
	return s.add(trace.Event{Type: trace.FaultFired, Fault: 1}).ended(1).add(trace.Event{Type: trace.End, Harms: []trace.Harm{harm}})
}

var otherExamples = []example{
	{"a gate that had to fail succeeds", gateWith("outcome: fails"), written().start("gate").exit("gate", 0).done().end(), "fail must-fail", "must be failure"},
	{"a gate that had to fail does", gateWith("outcome: fails"), written().start("gate").exit("gate", 1).done().end(), "pass", "^$"},
	{"a guard is false", guarded, written().check("steps[0].guards[0]", "no ca").start("gate").ask("gate", "get", ca).exit("gate", 0).done().end(), "fail false-guard", "although no ca"},
	{"a guard turns false after the last look", guarded,
		written().check("steps[0].guards[0]", "").start("gate").ask("gate", "get", ca).check("steps[0].guards[0]", "no ca").exit("gate", 0).done().end(), "pass", "^$"},
	{"a program panics", anOperator, written().say("op", "panic: boom", "", "goroutine 1 [running]:").end(), "fail panic", "panic: boom"},
	{"a library recovers from a panic", anOperator, written().say("op", `E0102 15:04:05.000000       1 runtime.go:79] "Observed a panic" panic="boom"`).end(), "fail panic", "boom"},
	{"a program quotes a panic", anOperator, written().say("op", "searching the logs for Observed a panic: none").end(), "pass", "^$"},
	{"an invariant breaks", "always: [{object: configmaps/default/ca}]", written().check("always[0]", "").check("always[0]", "gone").check("always[0]", "").end(), "fail broken", "gone, during"},
	{"an invariant holds", "always: [{object: configmaps/default/ca}]", written().check("always[0]", "").end(), "pass", "^$"},
	{"an operator exits", anOperator, written().start("op").exit("op", 3, "bye").start("op").exit("op", 3).end(), "fail unexpected-exit", `"bye" and once more`},
	{"an operator keeps running", anOperator, written().start("op").end(), "pass", "^$"},
	{"a hot loop", anOperator, hotLoop(written(), 51, time.Millisecond), "fail hot-loop", "more than 50 times"},
	{"a poll", anOperator, hotLoop(written(), 200, 50*time.Millisecond), "pass", "^$"},
	{"twelve items back off from one missing thing", anOperator, hotLoop(watchesItems(12), 96, time.Millisecond), "pass", "^$"},
	{"twelve items do not", anOperator, hotLoop(watchesItems(12), 200, time.Millisecond), "fail hot-loop", "more than 108 times"},
	{"the end differs", "", written().end().with(func(e *trace.Event) { e.Differences = []string{"configmaps/default/x exists"} }), "fail differs", "x exists"},
	{"a program deletes what is in use", anOperator, harmed(trace.Deletes, false), "fail deletes", "op did harm"},
	{"it deletes what may be only a request", anOperator, harmed(trace.Deletes, true), "pass ? deletes", "op did harm"},
	{"it replaces a value", anOperator, harmed(trace.Replaces, false), "fail replaces", "op did harm"},
	{"it replaces one after a rotation", anOperator + "faults: [{rotate: default/tls}]", harmed(trace.Replaces, false), "pass", "^$"},
	{"it takes a value back", anOperator, harmed(trace.TakesBack, false), "fail takes-back", "op did harm"},
	{"it makes a second", anOperator, harmed(trace.Duplicates, false), "fail duplicates", "op did harm"},
	{"it takes too many pods down", anOperator, harmed(trace.Disrupts, false), "fail disrupts", "op did harm"},
	{"a fault takes them down", anOperator + "faults: [{unready: pods/default/web}]",
		harmedAfter(written().begin(1, ca).miss(1, "op", ca), trace.Disrupts, false), "pass", "^$"},
	{"it makes an orphan", anOperator, harmed(trace.Orphans, false), "fail orphans", "op did harm"},
	{"the end differed for a while", "", written().check(trace.SameEnd, "x exists").check(trace.SameEnd, "").end(), "pass", "^$"},
	{"a pass under a lasting fault says why", aGate + lasting, written().gateMisses().say("gate", named).exit("gate", 1, named).done().end(), "pass", `never ends, so it is enough that gate said "configmaps`},
	{"a gate does without what never comes", aGate + lasting, written().gateMisses().say("gate", named).exit("gate", 0, named).done().end(), "pass", "never ends, and no step"},
	{"a gate may fail without a word", aGate + lasting + "judges: {explains: false}", written().gateMisses().exit("gate", 1).done().end(), "pass", "never ends, so it is no finding that gate exited 1 without a word"},
	{"a gate gets over a fault that ends", aGate + late, written().gateMisses().ended(1).exit("gate", 0).done().end(), "pass", "^$"},
	{"a judge is turned off", aGate + "judges: {converges: false}", written().start("gate").exit("gate", 1).done().end(), "pass", "^$"},
}

func TestConverges(t *testing.T)   { check(t, convergesExamples) }
func TestExplains(t *testing.T)    { check(t, explainsExamples) }
func TestOtherJudges(t *testing.T) { check(t, otherExamples) }

func TestEveryRuleHasAnExample(t *testing.T) {
	var names, judges []string
	for _, r := range rules {
		names = append(names, r.name)
		addOnce(&judges, r.judge)
		if Purposes[r.judge] == "" {
			t.Errorf("Purposes does not have %s", r.judge)
		}
	}
	for _, d := range doubts {
		names = append(names, d.name)
	}
	for _, e := range slices.Concat(gateExcuses, exitExcuses) {
		names = append(names, e.name)
	}
	if !slices.Equal(judges, scenario.Judges()) {
		t.Errorf("the rules are of the judges %v, but scenarios know %v", judges, scenario.Judges())
	}
	examples := slices.Concat(convergesExamples, explainsExamples, otherExamples, excuseExamples, doubtExamples, podExamples, warningExamples)
	for _, name := range names {
		if !slices.ContainsFunc(examples, func(e example) bool { return slices.Contains(strings.Fields(e.want), name) }) {
			t.Errorf("no example shows %s", name)
		}
	}
}
