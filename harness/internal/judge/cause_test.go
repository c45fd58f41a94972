package judge

import (
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func idOf(t *testing.T, s *story, body, judge string) string {
	t.Helper()
	for _, finding := range s.judged(t, body).Findings {
		if finding.Judge == judge {
			return finding.ID
		}
	}
	t.Fatalf("%s found nothing", judge)
	return ""
}

func failsOn(id object.ID, lastWords string) *story {
	return written().begin(1, id).start("gate").miss(1, "gate", id).exit("gate", 1, lastWords).done().end()
}

func TestAnIDStandsForTheFlaw(t *testing.T) {
	id := idOf(t, failsOn(ca, named), aGate+late, converges)
	// Users keep ids in their scenarios.
	if id != "converges-833b2731" {
		t.Errorf("the id has changed, to %s", id)
	}
	throughNamespace := written().begin(1, object.Namespaces.ID("", "default")).start("gate").
		request("gate", "get", ca).missing(1, object.Namespaces.ID("", "default")).reply(404, "")
	afterRecovery := written().begin(1, key).start("gate").miss(1, "gate", key).ask("gate", "get", key).miss(1, "gate", ca)
	for name, s := range map[string]*story{
		"other words":                  failsOn(ca, vague),
		"a late namespace":             givesUp(throughNamespace),
		"a miss that was made up for":  givesUp(afterRecovery),
		"another time and more misses": givesUp(written().pass(time.Minute).gateMisses().miss(1, "gate", ca)),
	} {
		got := idOf(t, s, aGate+late, converges)
		if got != id {
			t.Errorf("with %s the id is %s, not %s", name, got, id)
		}
	}
	if idOf(t, failsOn(key, named), aGate+late, converges) == id {
		t.Error("two ConfigMaps that a gate does not wait for give one id")
	}
}

func TestGeneratedNamesGiveOneID(t *testing.T) {
	first := idOf(t, failsOn(object.Pods.ID("default", "web-5d8f7c9b4-x7k2p"), ""), aGate+late, converges)
	second := idOf(t, failsOn(object.Pods.ID("default", "web-6c9d8b7f5-q2w4z"), ""), aGate+late, converges)
	if first != second {
		t.Errorf("got %s and %s", first, second)
	}
}

func TestAStoredDifferenceHasTheIDOfANewOne(t *testing.T) {
	stored := func(e *trace.Event) {
		e.Differences = []string{`widgets/default/w: spec.size is 1, but 2 after a clean run`}
	}
	placed := func(e *trace.Event) { e.Differing = []trace.Place{{Object: widget, Field: "spec.size"}} }
	old := idOf(t, written().end().with(stored), "", sameEnd)
	fresh := idOf(t, written().end().with(stored).with(placed), "", sameEnd)
	if old != fresh {
		t.Errorf("got %s and %s", old, fresh)
	}
}

func TestKnownFailure(t *testing.T) {
	known := func(entries string) string { return aGate + late + "knownFailure: [" + entries + "]" }
	id := idOf(t, failsOn(ca, named), aGate+late, converges)
	broken := failsOn(ca, named)
	broken.events[0].WithoutFaults = []result.Finding{{Judge: converges, Rule: "gate-fails", Program: "gate", Message: "gate exited 127"}}
	check(t, []example{
		{"by judge", known(converges), failsOn(ca, named), "pass gate-fails", "still there"},
		{"by id", known(id), failsOn(ca, named), "pass gate-fails", "still there"},
		{"another flaw of the same judge", known(id), failsOn(key, `configmaps "key" not found`), "fail gate-fails", "does not cover converges-"},
		{"one more finding", known(converges), failsOn(ca, vague), "fail gate-fails gate-silent", "does not cover explains-"},
		{"fixed", known(converges), written().gateMisses().exit("gate", 0).done().end(), "fail", "if the bug is fixed"},
		{"the fault never fired", known(converges), written().begin(1, ca).start("gate").exit("gate", 1).done().end(), "inconclusive gate-fails / never-missed", "no program ran into"},
		{"broken without its faults too", known(converges), broken, "fail gate-fails / fails-without-faults", "gate exited 127"},
		{"it shows, and the trial's time runs out", known(id), failsOn(ca, named).with(timedOut), "inconclusive gate-fails / trial-timeout", "timeout"},
		{"it shows as a warning", known(sameEnd) + "\njudges: {same-end: true}", written().gateMisses().exit("gate", 0).done().end().with(differs(true)), "pass ? differs", "still there"},
		{"hidden by load", known(converges), written().gateMisses().hang().with(wasStarved).done().end(), "inconclusive / starved", "too busy"},
	})
}

func TestPanicsInTwoFunctionsAreTwoFindings(t *testing.T) {
	panicsIn := func(function string) result.Finding {
		s := written().say("op", "panic: boom", "", "goroutine 1 [running]:", "runtime.gopanic(0x1)", "\t/go/panic.go:1", function+"(0x0, {0x1, 0x2})", "\t/src/main.go:9", "main.main()")
		return s.end().judged(t, anOperator).Findings[0]
	}
	first, second := panicsIn("main.(*Reconciler).sync"), panicsIn("example.com/op/certs.load")
	if first.ID == second.ID || first.Field != "main.(*Reconciler).sync" {
		t.Errorf("got %+v and %+v", first, second)
	}
	// An id that was stored without the function still stands for the panic.
	stored := idOf(t, written().say("op", "panic: boom", "goroutine 1 [running]:").end(), anOperator, honestExit)
	if !first.Has(stored) || first.Has(second.ID) {
		t.Errorf("%+v does not have exactly its own id and %s", first, stored)
	}
}

func TestANameThatAProgramMakesUpGivesOneID(t *testing.T) {
	idFor := func(name, keys string) string {
		id := object.ConfigMaps.ID("default", name)
		s := written().add(trace.Event{Type: trace.Change, Verb: "create", Object: id})
		return idOf(t, s.begin(1, id).start("gate").miss(1, "gate", id).exit("gate", 1).done().end(), aGate+late+keys, converges)
	}
	const madeUp = "madeUp: [configmaps/default/lock-*]"
	if idFor("lock-a1e0", madeUp) != idFor("lock-03fe", madeUp) || idFor("lock-a1e0", "") == idFor("lock-03fe", "") {
		t.Error("the ids do not follow madeUp")
	}
}
