package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/internal/trial/finish"
	"github.com/tardy/tardy/harness/scenario"
)

func (t *trial) runSteps(ctx context.Context) (finish.Steps, error) {
	ok, err := t.awaitReady(ctx)
	if err != nil {
		return finish.Steps{}, err
	}
	t.Record(trace.Event{Type: trace.StepsBegin})
	err = t.faults.StartOnPrograms(ctx)
	if err != nil {
		return finish.Steps{}, err
	}
	for i, step := range t.Plan.Steps {
		if !ok {
			return finish.Steps{}, nil
		}
		ok, err = t.runStep(ctx, plan.Index("steps", i), step)
		if err != nil {
			return finish.Steps{}, err
		}
		t.board.StepFinished(ctx, step.Name)
	}
	return finish.Steps{AllRan: true, AllSucceeded: ok}, nil
}

func (t *trial) runStep(ctx context.Context, path string, step scenario.Step) (ok bool, err error) {
	end := trace.Event{Type: trace.StepEnd, Step: step.Name, Check: path}
	t.Record(trace.Event{Type: trace.StepBegin, Step: step.Name, Check: path, Message: t.describe(path, step)})
	if step.IsGate() {
		err = t.runGate(ctx, step, &end)
	} else {
		err = t.runOwnStep(ctx, path, step, &end)
	}
	if err != nil {
		return false, err
	}
	err = t.refreshChecks(ctx)
	if err != nil {
		return false, err
	}
	t.Record(end)
	return !end.Failed, nil
}

func (t *trial) describe(path string, step scenario.Step) string {
	items := t.manifests[path]
	switch {
	case len(items) == 1:
		return "apply " + items[0].GetKind() + " " + items[0].GetName()
	case step.Apply != nil:
		return fmt.Sprintf("apply %d objects", len(items))
	case step.Patch != nil:
		return "patch " + step.Patch.Object + step.Patch.Objects
	case step.Delete != "":
		return "delete " + step.Delete
	case step.Wait != nil:
		return "wait"
	}
	return "run"
}

// runGate runs it again after a non-zero exit while retries last. A run that a fault killed uses up none.
func (t *trial) runGate(ctx context.Context, step scenario.Step, end *trace.Event) error {
	gate := t.programs.Get(step.Name)
	end.Program = step.Name
	for retries := step.Retries; ; {
		run, err := gate.Run(ctx, step.Timeout)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case run.TimedOut && err != nil:
			end.Failed = true
			end.TimedOut = true
			// With nothing to wait for, it was Tardy that did not get the gate started in time.
			end.Starved = run.Starved || gate.Blocked() == ""
			end.Message = fmt.Sprintf("%s waited %s and %s", step.Name, step.Timeout, cmp.Or(gate.Blocked(), "was not started"))
			return nil // the program's failure, which is in the trace
		case err != nil:
			return err
		case run.TimedOut || run.Code == 0 || !run.Killed && retries == 0:
			end.Failed = run.TimedOut || (run.Code == 0) == (step.Outcome == scenario.Fails)
			return nil
		case !run.Killed:
			retries--
		}
	}
}

// runOwnStep runs a step that the harness carries out. It keeps trying until the step's timeout, since the harness
// is not what is under test.
func (t *trial) runOwnStep(ctx context.Context, path string, step scenario.Step, end *trace.Event) error {
	began := t.Clock.Now()
	limited, cancel := t.Meter.Limit(ctx, step.Timeout)
	defer cancel()
	var err error
	switch {
	case step.Apply != nil:
		err = t.applier.Apply(limited, t.manifests[path], true)
	case step.Wait != nil:
		if t.triggers[path].Wait(limited) != nil {
			err = errors.New(t.triggers[path].Pending())
		}
	default:
		err = apply.Persist(limited, true, func() error { return t.change(limited, step) })
	}
	var refusal *apply.Refusal
	switch {
	case err == nil || ctx.Err() != nil:
		return context.Cause(ctx)
	case apply.Malformed(err) && errors.As(err, &refusal):
		return refusal.Input()
	case apply.Malformed(err):
		return t.Plan.Errorf(path, "%s", apply.HideValues(err.Error()))
	}
	end.Failed = true
	end.TimedOut = limited.Err() != nil
	end.Starved = end.TimedOut && t.Meter.Starved(step.Timeout, began)
	name := cmp.Or(step.Name, path)
	cause := strings.TrimPrefix(err.Error(), context.DeadlineExceeded.Error()+": ")
	end.Message = fmt.Sprintf("%s failed: %s", name, cause)
	if end.TimedOut {
		end.Message = fmt.Sprintf("%s gave up after %s: %s", name, step.Timeout, cause)
	}
	return nil
}
