package trial

import (
	"context"
	"time"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/finish"
)

// converge waits, after the steps, until there is nothing more to learn, and returns the trace's last event.
func (t *trial) converge(ctx context.Context, steps finish.Steps) (trace.Event, error) {
	err := t.programs.AwaitDebuggers(ctx)
	if err != nil {
		return trace.Event{}, err
	}
	t.steps = t.stepsOver(steps)
	end, err := t.awaitEnd(ctx, t.steps)
	if err != nil {
		return trace.Event{}, err
	}
	if t.options.OnEnding != nil {
		t.router.RecordTrust(ctx)
		t.options.OnEnding(t.comparison.ending())
	}
	return t.endEvent(end, t.snapshot(t.steps)), nil
}

// awaitEnd waits until the programs are at rest, or have had their time.
func (t *trial) awaitEnd(ctx context.Context, steps finish.Steps) (*finish.End, error) {
	for isLater := false; ; isLater = true {
		snapshot := t.snapshot(steps)
		end, wakeAt := finish.Decide(snapshot, t.Clock.Now())
		if end != nil {
			// A sync costs a real cluster a request, so it only confirms an end that is in sight.
			err := t.refreshChecks(ctx)
			if err != nil {
				return nil, err
			}
			t.comparison.compare()
			end, wakeAt = finish.Decide(t.snapshot(steps), t.Clock.Now())
		}
		if end != nil {
			return end, nil
		}
		if !isLater && snapshot.HasGates && !snapshot.HasOperators && steps.Rest == nil {
			t.faults.EndWaiting()
		}
		err := t.awaitChange(ctx, wakeAt)
		if err != nil {
			return nil, err
		}
	}
}

func (t *trial) awaitChange(ctx context.Context, wakeAt time.Duration) error {
	if wakeAt != finish.Never {
		stop := t.Clock.AfterFunc(wakeAt-t.Clock.Now(), t.progress.wake)
		defer stop()
	}
	select {
	case <-t.progress.changed:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func (t *trial) snapshot(steps finish.Steps) finish.Snapshot {
	roles := t.Roles()
	s := finish.Snapshot{
		Plan: t.Plan, Faults: t.faults.Status(), Steps: steps, Losses: t.Meter.Losses(),
		HasOperators: len(roles.With(plan.Operator)) > 0 || t.Plan.RunsPods(), HasGates: len(roles.With(plan.Gate))+len(roles.With(plan.Test)) > 0,
		// After a failed step the end cannot be the clean runs'.
		Compares:  t.comparison.isOn() && steps.AllSucceeded,
		RestAfter: max(t.Plan.RestAfter, t.options.RestAfter),
	}
	if !steps.AllSucceeded { // nothing is learned from such a run, so it is not followed for long
		s.RestAfter = min(s.RestAfter, max(t.Plan.RestAfter, plan.LeastRest))
	}
	s.Faults.Busy = s.Faults.Busy || t.install.applying.Load()
	t.progress.fill(&s)
	if steps.Rest != nil {
		t.atRest(&s)
	}
	s.Lingering = t.isLingering() || s.Compares && !s.Faults.Lasting && len(t.comparison.current()) > 0
	s.Unavoidable += t.runtime.Unavoidable() + s.Faults.ToNotice
	s.Lag, s.SlowUntil = t.runtime.Lag(), t.runtime.SlowUntil()
	return s
}

func (t *trial) isLingering() bool {
	return t.options.Judges.Lingering != nil && ask(t.progress, t.options.Judges.Lingering)
}

func (t *trial) endEvent(end *finish.End, s finish.Snapshot) trace.Event {
	for _, refusal := range t.applier.Refused() {
		t.Trace.Notef("an object that was due never arrived: %v", refusal)
	}
	event := trace.Event{Unmet: end.Unmet, Unavailable: end.Unavailable, Starved: end.Starved, SlowStart: s.SlowUntil > 0}
	if end.Allowed > 0 {
		event.Message = end.Allowed.Round(100 * time.Millisecond).String()
	}
	if s.Steps.AllSucceeded && !s.Faults.Lasting {
		t.comparison.conclude(&event)
	}
	return event
}
