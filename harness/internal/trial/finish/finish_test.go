package finish_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/finish"
)

func TestDecide(t *testing.T) {
	const second = time.Second
	failing := map[string]finish.Check{"expect[0]": {Found: "not yet"}}
	lasting := finish.Faults{Lasting: true}
	for _, c := range []struct {
		name     string
		snapshot finish.Snapshot
		now      time.Duration
		// wakeAt is 0 for a trial that is over.
		wakeAt time.Duration
		end    finish.End
	}{
		{name: "a fault is still on", snapshot: finish.Snapshot{Faults: finish.Faults{Busy: true}}, now: time.Hour, wakeAt: finish.Never},
		{name: "checks must stay true", snapshot: finish.Snapshot{Checks: map[string]finish.Check{"expect[0]": {Since: 5 * second}}}, now: 5 * second, wakeAt: 6 * second},
		{name: "they have", now: second},
		{name: "a check has time left", snapshot: finish.Snapshot{Checks: failing}, now: second, wakeAt: 10 * second},
		{name: "it has none", snapshot: finish.Snapshot{Checks: failing}, now: 10 * second, end: finish.End{Unmet: []string{"not yet"}, Allowed: 10 * second}},
		{name: "back-offs and a lease add to it", wakeAt: 79 * second,
			snapshot: finish.Snapshot{Checks: failing, Faults: finish.Faults{LastChange: 3 * second, Length: 3 * second}, Unavoidable: 60 * second}},
		{name: "so does a real kubelet", snapshot: finish.Snapshot{Checks: failing, Lag: 7 * second}, now: second, wakeAt: 17 * second},
		{name: "lost time is made up", now: 10 * second, wakeAt: 16 * second,
			snapshot: finish.Snapshot{Checks: failing, Losses: trace.Losses{}.Add(6*second, trace.Sample{Span: 6 * second, Lost: 6 * second})}},
		{name: "not for ever", now: 50 * second, end: finish.End{Unmet: []string{"not yet"}, Allowed: 10 * second, Starved: true},
			snapshot: finish.Snapshot{Checks: failing, Losses: trace.Losses{}.Add(50*second, trace.Sample{Span: 50 * second, Lost: 48 * second})}},
		{name: "a lasting fault leaves time to explain", snapshot: finish.Snapshot{Checks: failing, Faults: lasting}, now: second, wakeAt: 2005 * time.Millisecond},
		{name: "and excuses the check", snapshot: finish.Snapshot{Checks: failing, Faults: lasting}, now: 3 * second},
		{name: "a condition may yet clear", snapshot: finish.Snapshot{Lingering: true}, now: 2 * second, wakeAt: 10 * second},
		{name: "the programs are not at rest yet", snapshot: finish.Snapshot{RestAfter: 7 * second, Activity: 2 * second}, now: 2 * second, wakeAt: 9 * second},
		{name: "they never are", snapshot: finish.Snapshot{RestAfter: 7 * second, Activity: 69 * second}, now: 70 * second},
		{name: "an operator is not back at work", snapshot: finish.Snapshot{Pending: true, Unavoidable: 20 * second}, now: 5 * second, wakeAt: 30 * second},
		{name: "it has just got back", snapshot: finish.Snapshot{BackAt: 15 * second, Activity: 16 * second}, now: 16 * second, wakeAt: 17 * second},
		{name: "a container is on its way to a probe's limit", snapshot: finish.Snapshot{Pending: true, PendingFor: time.Minute}, now: 20 * second, wakeAt: 70 * second},
		{name: "the time to explain begins when a clean run would be done", snapshot: finish.Snapshot{Checks: failing, Faults: lasting, HeldUpSince: 10 * second},
			now: 3 * second, wakeAt: 12005 * time.Millisecond},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := c.snapshot
			s.Plan = plantest.Draw(t, "operators: [{name: op, run: x}]\nexpect: [{file: x}]", nil)
			s.HasOperators = true
			s.Steps = finish.Steps{AllRan: true, AllSucceeded: true}
			end, wakeAt := finish.Decide(s, c.now)
			if wakeAt != c.wakeAt || (end == nil) != (c.wakeAt > 0) || end != nil && !reflect.DeepEqual(*end, c.end) {
				t.Errorf("got %+v and %s; want %+v and %s", end, wakeAt, c.end, c.wakeAt)
			}
		})
	}
}

func TestGatesAloneLeaveNothingToWaitFor(t *testing.T) {
	s := finish.Snapshot{Plan: plantest.Draw(t, "steps: [{run: x}]", nil), HasGates: true, Faults: finish.Faults{Busy: true}}
	end, _ := finish.Decide(s, 0)
	if end == nil {
		t.Error("the trial goes on")
	}
}

func TestARealKubeletLengthensEvenTheTimeThatThePlanGives(t *testing.T) {
	s := finish.Snapshot{Plan: plantest.Draw(t, "recoverWithin: 5s\nsteps: [{run: x}]", nil), Unavoidable: time.Hour, Lag: 25 * time.Second}
	if got := finish.Allowance(s); got != 30*time.Second {
		t.Errorf("it gets %s", got)
	}
}

func TestTheTimeToRecoverIsCappedOnBothClocks(t *testing.T) {
	for _, clock := range []string{"real", "skip"} {
		s := finish.Snapshot{
			Plan: plantest.Draw(t, "clock: "+clock+"\noperators: [{name: op, run: x}]\nexpect: [{file: x}]", nil), HasOperators: true,
			Steps: finish.Steps{AllRan: true, AllSucceeded: true}, Checks: map[string]finish.Check{"expect[0]": {Found: "not yet"}},
			Faults: finish.Faults{LastChange: time.Hour, Length: time.Hour},
		}
		_, wakeAt := finish.Decide(s, time.Hour)
		if wakeAt != time.Hour+5*time.Minute {
			t.Errorf("%s: it gets %s", clock, wakeAt-time.Hour)
		}
	}
}

func TestATrialEndsWhenNobodyIsLeftToMeetAnExpectation(t *testing.T) {
	for check, want := range map[string]time.Duration{
		"file: x": 500 * time.Millisecond, "object: configmaps/a/b": 500 * time.Millisecond, "object: widgets.example.com/a/b, condition: Ready": 500 * time.Millisecond,
		"object: deployments.apps/a/b, condition: Available": 10 * time.Second, "object: configmaps/a/b, absent: true": 10 * time.Second,
		"object: configmaps/a/kube-root-ca.crt": 10 * time.Second,
	} {
		s := finish.Snapshot{
			Plan: plantest.Draw(t, "steps: [{run: x}]\nexpect: [{"+check+"}]", nil), HasGates: true,
			Steps: finish.Steps{AllRan: true}, Checks: map[string]finish.Check{"expect[0]": {Found: "not yet"}},
		}
		_, alone := finish.Decide(s, 0)
		s.HasOperators = true
		_, withOperator := finish.Decide(s, 0)
		if alone != want || withOperator != 10*time.Second {
			t.Errorf("%s gets %s, and %s beside an operator", check, alone, withOperator)
		}
	}
}
