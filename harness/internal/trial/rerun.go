package trial

import (
	"context"
	"time"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/finish"
	"github.com/tardy/tardy/harness/scenario"
)

// rerunIfExcused gives a gate that was right to fail another chance once the faults are over, so that its excuse hides
// nothing. It is run until it succeeds, or until one of its runs has begun after the programs' time to recover. A gate
// that has written something may not bear a second run, and its work stays undone.
func (t *trial) rerunIfExcused(ctx context.Context, step scenario.Step, end *trace.Event) error {
	hasChance := false
	for pause := time.Duration(0); end.Failed && end.Message == ""; pause = max(time.Second, 2*pause) {
		isExcused, onlyWaited := t.options.Judges.Excuse(t.progress.events(), step.Name)
		if !onlyWaited || !isExcused && !hasChance || t.faults.Status().Lasting {
			t.leftUndone = isExcused
			return nil
		}
		err := t.awaitFaults(ctx)
		if err != nil {
			return err
		}
		err = t.Sleep(ctx, min(pause, t.toRecover()))
		if err != nil {
			return err
		}
		hasChance = t.toRecover() > 0
		t.Record(trace.Event{Type: trace.Rerun, Program: step.Name})
		err = t.runGate(ctx, step, end)
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) awaitFaults(ctx context.Context) error {
	for t.faults.Status().Busy {
		err := t.awaitChange(ctx, finish.Never)
		if err != nil {
			return err
		}
	}
	return nil
}

// toRecover returns what is left of the time that the programs have after the faults. Where a trial that has given up
// would be followed, that includes the time in which an operator counts as only slow.
func (t *trial) toRecover() time.Duration {
	s := t.snapshot(finish.Steps{})
	allowed := finish.Allowance(s)
	if t.options.FollowFor > 0 && t.Plan.RecoverWithin == 0 && s.HasOperators {
		allowed = max(allowed, plan.OnlySlow)
	}
	return s.Losses.Left(allowed, s.Faults.LastChange, t.Clock.Now())
}
