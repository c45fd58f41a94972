package trial

import (
	"context"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/finish"
)

// awaitRest is the step that waits for the programs as the trial's end does. If the cluster is not in order by the time
// that they have, the step fails, and its state is the one that the trial ends with.
func (t *trial) awaitRest(ctx context.Context, name string, end *trace.Event) error {
	index := t.Plan.StepIndex(name)
	steps := finish.Steps{AllRan: !t.leftUndone, AllSucceeded: true, Ended: t.Clock.Now(), Rest: &index}
	reached, err := t.awaitEnd(ctx, steps)
	if err != nil {
		return err
	}
	end.Failed = reached.Differs || len(reached.Unavailable) > 0
	// The end need not wait all over again after the last step.
	if end.Failed || index == len(t.Plan.Steps)-1 {
		t.lastRest = &steps
	}
	if !end.Failed {
		t.comparison.passRest(index, t.isHidden(steps))
		t.HasRested.Store(true)
	}
	return nil
}

// isHidden reports whether a fault keeps the programs from seeing the cluster as it is at a point of rest.
func (t *trial) isHidden(steps finish.Steps) bool {
	return steps.Rest != nil && t.Plan.HidesStep(*steps.Rest) && t.faults.Status().Busy
}

// atRest adapts a snapshot to a step that waits for rest.
func (t *trial) atRest(s *finish.Snapshot) {
	if *s.Steps.Rest < t.options.KnownSteps {
		s.RestAfter = t.Plan.RestAfter
	}
	s.RestAfter = max(s.RestAfter, plan.LeastRest)
	// A fault that will still be on afterwards is not waited for, and nothing but quiet can be asked for under it.
	if t.isHidden(s.Steps) || s.Faults.Lasting {
		s.Faults.Busy = s.Faults.Busy && !t.isHidden(s.Steps)
		s.Faults.Lasting, s.Steps.AllRan, s.Compares, s.Pending = false, false, false, false
	}
}

// stepsOver returns how far the steps got, for the wait at the trial's end.
func (t *trial) stepsOver(steps finish.Steps) finish.Steps {
	if t.lastRest == nil {
		steps.Ended = t.Clock.Now()
		return steps
	}
	if steps.AllSucceeded || *t.lastRest.Rest == len(t.Plan.Steps)-1 {
		t.lastRest.Rest = nil // what the scenario expects is due now
	}
	return *t.lastRest
}
