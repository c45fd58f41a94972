package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/internal/trial/finish"
	"github.com/tardy/tardy/harness/scenario"
)

func (t *trial) runSteps(ctx context.Context) (finish.Steps, error) {
	close(t.install.operatorsStarted)
	ok, err := t.awaitReady(ctx)
	if ok {
		ok, err = t.awaitWorkloads(ctx)
	}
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
	return finish.Steps{AllRan: !t.leftUndone, AllSucceeded: ok}, nil
}

func (t *trial) runStep(ctx context.Context, path string, step scenario.Step) (ok bool, err error) {
	end := trace.Event{Type: trace.StepEnd, Step: step.Name, Check: path}
	t.Record(trace.Event{Type: trace.StepBegin, Step: step.Name, Check: path, Message: t.describe(path, step)})
	switch {
	case plan.IsRest(step):
		err = t.awaitRest(ctx, step.Name, &end)
	case step.IsTest():
		err = t.runTest(ctx, step, &end)
	case step.IsGate():
		err = t.runGate(ctx, step, &end)
		if err == nil && end.Failed && t.progress.keeps {
			err = t.rerunIfExcused(ctx, step, &end)
		}
	default:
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
	case step.Chart != nil:
		return "install or upgrade the chart " + step.Chart.Path
	case step.Uninstall != "":
		return "uninstall " + step.Uninstall
	case step.DeleteAll != nil:
		return "delete " + step.DeleteAll.String()
	case len(items) == 1:
		return "apply " + items[0].GetKind() + " " + items[0].GetName()
	case step.Apply != nil:
		return fmt.Sprintf("apply %d objects", len(items))
	case step.Patch != nil:
		return "patch " + step.Patch.Object + step.Patch.Objects
	case step.Delete != "":
		return "delete " + step.Delete
	case plan.IsRest(step):
		return "waiting for the programs to come to rest"
	case step.Wait != nil:
		return "wait"
	case step.IsTest():
		return strings.TrimSpace("test " + step.Only)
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

// runOwnStep runs a step that the harness carries out.
func (t *trial) runOwnStep(ctx context.Context, path string, step scenario.Step, end *trace.Event) error {
	return t.carryOut(ctx, step.Timeout, end, func(ctx context.Context) error {
		switch {
		case step.Apply != nil:
			return t.applier.Apply(ctx, t.manifests[path], true)
		case step.Patch != nil:
			return apply.Persist(ctx, true, func() error { return t.patch(ctx, step.Patch) })
		case step.Deletes():
			return t.runDelete(ctx, path, step)
		case step.Chart != nil:
			return t.runChart(ctx, path)
		case step.Uninstall != "":
			return t.runUninstall(ctx, path, step)
		case t.triggers[path].Wait(ctx) != nil:
			if strings.HasPrefix(path, "steps") {
				t.overdue = append(t.overdue, t.triggers[path].Fired)
			}
			return errors.New(t.triggers[path].Pending())
		}
		return nil
	})
}

// carryOut gives work of the harness's own until the timeout, since the harness is not what is under test. If the
// work fails, it says so in the event that ends the step.
func (t *trial) carryOut(ctx context.Context, timeout time.Duration, end *trace.Event, work func(context.Context) error) error {
	began := t.Clock.Now()
	limited, cancel := t.patience(ctx, timeout)
	defer cancel()
	err := work(limited)
	var refusal *apply.Refusal
	switch {
	case err == nil || ctx.Err() != nil:
		return context.Cause(ctx)
	case input.IsError(err):
		return err
	case apply.Malformed(err) && errors.As(err, &refusal):
		return refusal.Input()
	case apply.Malformed(err):
		return t.Plan.Errorf(end.Check, "%s", apply.HideValues(err.Error()))
	}
	end.Failed = true
	end.TimedOut = limited.Err() != nil
	end.Starved = end.TimedOut && t.Meter.Starved(timeout, began)
	name := cmp.Or(end.Step, end.Check)
	cause := strings.TrimPrefix(err.Error(), context.DeadlineExceeded.Error()+": ")
	end.Message = fmt.Sprintf("%s failed: %s", name, cause)
	if end.TimedOut {
		end.Message = fmt.Sprintf("%s gave up after %s: %s", name, timeout, cause)
	}
	return nil
}

// patience returns a context that ends after the timeout. Where pods run, steps begin while a fault holds those back,
// so the timeout grows by that, and by the waits that they cannot avoid.
func (t *trial) patience(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if !t.Plan.RunsPods() {
		return t.Meter.Limit(ctx, timeout)
	}
	extended, cancel := context.WithCancelCause(ctx)
	go func() {
		for given, wanted := time.Duration(0), timeout; given < wanted && extended.Err() == nil; {
			limited, stop := t.Meter.Limit(extended, wanted-given)
			<-limited.Done()
			stop()
			given = wanted
			s := t.snapshot(finish.Steps{})
			switch {
			case t.faults.Status().Busy:
				wanted += timeout
			case !s.Faults.Lasting:
				wanted = timeout + t.Plan.Scale(2*s.Faults.Length+s.Unavoidable) + s.Lag
			}
		}
		cancel(context.DeadlineExceeded)
	}()
	return extended, func() { cancel(nil) }
}
