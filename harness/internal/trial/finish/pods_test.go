package finish_test

import (
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/finish"
)

var web = object.ID{Resource: "deployments.apps", Namespace: "default", Name: "web"}

func TestDecideStart(t *testing.T) {
	const second = time.Second
	starting := finish.Awaited{}
	held := finish.Awaited{HeldSince: second}
	for _, c := range []struct {
		name    string
		awaited []finish.Awaited
		faults  finish.Faults
		now     time.Duration
		// wakeAt is 0 once it is decided.
		wakeAt          time.Duration
		late, unapplied bool
	}{
		{name: "all are available"},
		{name: "one has time left", awaited: []finish.Awaited{starting}, now: second, wakeAt: 30 * second},
		{name: "it has none", awaited: []finish.Awaited{starting}, now: 30 * second, late: true},
		{name: "one may get past a fault", awaited: []finish.Awaited{held}, faults: finish.Faults{Busy: true}, now: second, wakeAt: 1100 * time.Millisecond},
		{name: "it is held back, and a hook with it", awaited: []finish.Awaited{held, {IsHook: true}}, faults: finish.Faults{Busy: true}, now: 2 * second},
		{name: "a hook that the chart waits for is held back", awaited: []finish.Awaited{held}, unapplied: true, faults: finish.Faults{Busy: true}, now: time.Hour, wakeAt: finish.Never},
		{name: "another is only slow", awaited: []finish.Awaited{held, starting}, faults: finish.Faults{Busy: true}, now: time.Hour, wakeAt: finish.Never},
		{name: "a lasting fault may be why", awaited: []finish.Awaited{starting}, faults: finish.Faults{Lasting: true}, now: 10 * second},
	} {
		s := finish.StartSnapshot{Installed: true, Unapplied: c.unapplied, Awaited: c.awaited}
		s.Plan = plantest.Draw(t, "", nil)
		s.Faults = c.faults
		start, wakeAt := finish.DecideStart(s, c.now)
		if wakeAt != c.wakeAt || (start == nil) != (c.wakeAt > 0) || start != nil && start.Late != c.late {
			t.Errorf("%s: got %+v and %s", c.name, start, wakeAt)
		}
	}
}

func TestPodsKeepATrialGoing(t *testing.T) {
	const second = time.Second
	inPod := func(kind trace.Type, at time.Duration, code int) trace.Event {
		return trace.Event{Type: kind, At: at, Program: "web", Pod: "web-1", Code: code}
	}
	unavailable := trace.Event{Type: trace.Workload, Object: web, Failed: true, Message: "it is not available"}
	inJob := trace.Event{Type: trace.Join, Program: "web", Object: object.ID{Resource: "jobs.batch"}}
	for name, c := range map[string]struct {
		events []trace.Event
		wakeAt time.Duration
	}{
		"nothing is wrong":                        {nil, second},
		"a workload has time to recover":          {[]trace.Event{unavailable}, 10 * second},
		"a Job has time for its next attempt":     {[]trace.Event{inJob, unavailable, inPod(trace.Start, 1, 0), inPod(trace.Exit, 2, 1)}, 20 * second},
		"one that backs off gets its next try":    {[]trace.Event{unavailable, inPod(trace.Response, 0, 403), inPod(trace.Response, 5*second, 403), inPod(trace.Response, 15*second, 403)}, 42 * second},
		"one that polls does not":                 {[]trace.Event{unavailable, inPod(trace.Response, 0, 403), inPod(trace.Response, 4*second, 403), inPod(trace.Response, 8*second, 403)}, 10 * second},
		"a container that crashed has to stay up": {[]trace.Event{inPod(trace.Start, second, 0), inPod(trace.Exit, 3*second, 1), inPod(trace.Start, 3*second, 0)}, 7 * second},
	} {
		s := finish.Snapshot{Plan: plantest.Draw(t, "operators: [{name: op, run: x}]", nil), HasOperators: true, Steps: finish.Steps{AllRan: true}}
		s.Read(history.Of(s.Plan, c.events))
		_, wakeAt := finish.Decide(s, 0)
		if wakeAt != c.wakeAt {
			t.Errorf("%s: it goes on until %s, want %s", name, wakeAt, c.wakeAt)
		}
	}
}
