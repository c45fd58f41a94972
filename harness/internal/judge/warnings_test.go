package judge

import (
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func differs(isMinor bool) func(*trace.Event) {
	return func(e *trace.Event) {
		e.Differences = []string{"widgets/default/w: it differs"}
		e.Differing = []trace.Place{{Object: widget, Field: "x", Minor: isMinor}}
	}
}

func recoversAfter(d time.Duration) func(*trace.Event) {
	return func(e *trace.Event) { e.Followed, e.Recovered = d, true }
}

func strict() *story { return explored().with(func(e *trace.Event) { e.Strict = true }) }

func usually(key string, d time.Duration) *story {
	return written().with(func(e *trace.Event) { e.Usual = map[string]time.Duration{key: d} })
}

func restartedWatcher() *story {
	s := written().start("op").ask("op", "watch", all(widget)).begin(1, ca).add(trace.Event{Type: trace.FaultFired, Fault: 1, Program: "op"})
	return s.exit("op", 137).with(func(e *trace.Event) { e.Fault = 1 }).ended(1).start("op")
}

// waitsForEightSeconds has the pod of web miss its ConfigMap in silence, and turn Ready when that comes.
func waitsForEightSeconds(s *story) *story {
	s.join("web", plan.Operator, web).stands(web, "web is not available").begin(1, ca).start("web").miss(1, "web", ca)
	return s.pass(8*time.Second).ended(1).stands(web, "").end()
}

var (
	patching = trace.Event{Type: trace.StepBegin, Check: stepOfOwn}
	arrival  = trace.Event{Type: trace.FaultStep, Fault: 1, Object: widget}
)

func arrives(s *story) *story { return s.add(arrival).ended(1).end().with(differs(false)) }

const (
	aPatch    = "steps: [{patch: {object: cm/default/x, merge: {a: b}}}]\n"
	anApply   = "steps: [{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: x}}}]\n"
	killedOp  = anOperator + "faults: [{kill: op}]"
	stepOfOwn = "steps[0]"
)

var warningExamples = []example{
	{"a label differs", "", written().end().with(differs(true)), "pass ? differs", "it differs"},
	{"that is with --strict", "", strict().end().with(differs(true)), "fail differs", "it differs"},
	{"the spec differs", "", written().end().with(differs(false)), "fail differs", "it differs"},
	{"an object differs that came only after a patch", aPatch + late, arrives(written().begin(1, widget).miss(1, "op", widget).add(patching)), "pass ? differs", ""},
	{"it came before that", aPatch + late, written().begin(1, widget).miss(1, "op", widget).add(arrival).add(patching).end().with(differs(false)), "fail differs", ""},
	{"it came after an apply", anApply + late, arrives(written().begin(1, widget).miss(1, "op", widget).add(patching)), "fail differs", ""},
	{"a minor difference on a starved machine", "", written().end().with(differs(true)).with(wasStarved), "pass", "^$"},
	{"an operator is only slow", wantsOut, explored().end(noOut).with(recoversAfter(182 * time.Second)), "pass ? unmet", "recovers after 3m02s"},
	{"it takes over five minutes", wantsOut, explored().end(noOut).with(recoversAfter(301 * time.Second)), "fail unmet", ""},
	{"the scenario says how long it has", wantsOut + "recoverWithin: 20s", explored().end(noOut).with(recoversAfter(time.Minute)), "fail unmet", ""},
	{"the user wrote the faults", wantsOut, written().end(noOut).with(recoversAfter(time.Minute)), "fail unmet", ""},
	{"a restarted operator does not watch again", killedOp, restartedWatcher().ask("op", "get", ca).end(), "pass ? not-back / killed", "did not watch again"},
	{"it does", killedOp, restartedWatcher().ask("op", "watch", all(widget)).end(), "pass / killed", ""},
	{"a pod is silent while it is held up", late, waitsForEightSeconds(written()), "fail operator-silent", "held up for 8s"},
	{"in explore it has recovered from that", late, waitsForEightSeconds(explored()), "pass ? operator-silent", "held up for 8s"},
	{"it takes as long without the fault", late, waitsForEightSeconds(usually("workload web", 10*time.Second)), "pass", "^$"},
	{"it takes longer than without", late, waitsForEightSeconds(usually("workload web", 5*time.Second)), "fail operator-silent", "held up for 3s"},
	{"it is not probed before", late, waitsForEightSeconds(written().add(trace.Event{Type: trace.Probe, Program: "web", Delay: 10 * time.Second})), "pass", "^$"},
	{"in explore an operator waits for good in silence", anOperator + wantsOut + lasting, explored().operatorStarts(ca).miss(1, "op", ca).pass(3 * time.Second).end(), "fail operator-silent", ""},
	{"only Tardy's own step is waiting", anOperator + anApply + wantsOut + late,
		written().operatorStarts(ca).missInList("op", "watch", ca).add(trace.Event{Type: trace.StepBegin, Check: stepOfOwn}).pass(8 * time.Second).ended(1).end(), "pass", "^$"},
	{"that step is through", anOperator + anApply + wantsOut + late,
		written().operatorStarts(ca).missInList("op", "watch", ca).add(trace.Event{Type: trace.StepEnd, Check: stepOfOwn}).pass(8 * time.Second).ended(1).end(), "fail operator-silent", ""},
}

func TestWarnings(t *testing.T) { check(t, warningExamples) }

func TestAFlawIsToldInOneSentence(t *testing.T) {
	for _, c := range []struct {
		scenario string
		story    *story
		want     string
	}{
		{aGate + late, failsOn(ca, vague), "gate cannot cope when configmaps/default/ca comes late: it fails."},
		{aGate + "faults: [{hold: {resource: configmaps}}]", failsOn(ca, vague), "gate cannot cope when a request for configmaps is slow: it fails."},
		{aGate + "faults: [{stale: {resource: configmaps}}]", failsOn(ca, vague), "gate cannot cope when its view of configmaps lags: it fails."},
		{killedOp, restartedWatcher().end().with(differs(false)).with(func(e *trace.Event) { e.Followed = time.Hour }),
			"op cannot cope when it is restarted: widgets/default/w ends up otherwise than in a clean run, and that did not recover in an hour."},
	} {
		j := Judged{Plan: plantest.Draw(t, c.scenario, nil), Events: c.story.events}
		j.Judge()
		got := j.Sentence(result.IDs(j.Findings))
		if got != c.want {
			t.Errorf("got %q; want %q", got, c.want)
		}
	}
}
