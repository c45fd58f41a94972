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

func TestLimitsBeginWhenTheLastSlowPodHasStarted(t *testing.T) {
	const second = time.Second
	differs := map[string]finish.Check{trace.SameEnd: {Found: "something"}}
	for name, c := range map[string]struct {
		slowUntil, now, wakeAt time.Duration
		checks                 map[string]finish.Check
	}{
		"without a slow start, rest is as quick as ever": {0, 0, 2 * second, nil},
		"one is waited for":                        {30 * second, 10 * second, 30 * second, nil},
		"rest then takes twice as long as a start": {30 * second, 30 * second, 90 * second, nil},
		"so does giving up":                        {30 * second, 30 * second, 90 * second, differs},
		"starts without end are not waited for":    {time.Hour, 0, 32 * time.Minute, nil},
	} {
		s := finish.Snapshot{
			Plan: plantest.Draw(t, "operators: [{name: op, run: x}]\ncluster: {slowPods: 30s}", nil), HasOperators: true, Steps: finish.Steps{AllRan: true},
			RestAfter: 2 * second, SlowUntil: c.slowUntil, Compares: true, Checks: c.checks,
		}
		_, wakeAt := finish.Decide(s, c.now)
		if wakeAt != c.wakeAt {
			t.Errorf("%s: it goes on until %s, want %s", name, wakeAt, c.wakeAt)
		}
	}
}
