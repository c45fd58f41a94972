package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/scenario"
)

// stepsOutcome is how far the steps got. A failed step skips the rest.
type stepsOutcome struct{ allRan, allSucceeded bool }

func (t *trial) runSteps(ctx context.Context) (stepsOutcome, error) {
	ok, err := t.awaitReady(ctx)
	if err == nil {
		t.Record(trace.Event{Type: trace.StepsBegin})
		err = t.faults.StartOnPrograms(ctx)
	}
	for i, step := range t.Plan.Steps {
		if err != nil || !ok {
			return stepsOutcome{}, err
		}
		if ok, err = t.runStep(ctx, plan.Index("steps", i), step); err == nil {
			t.board.StepFinished(ctx, step.Name)
		}
	}
	return stepsOutcome{allRan: true, allSucceeded: ok}, err
}

func (t *trial) runStep(ctx context.Context, path string, step scenario.Step) (ok bool, err error) {
	end := trace.Event{Type: trace.StepEnd, Step: step.Name, Check: path}
	t.Record(trace.Event{Type: trace.StepBegin, Step: step.Name, Check: path, Message: t.describe(path, step)})
	if step.IsGate() {
		err = t.runGate(ctx, step, &end)
	} else {
		err = t.runOwnStep(ctx, path, step, &end)
	}
	if err = errors.Join(err, t.refreshChecks(ctx)); err != nil {
		return false, err
	}
	t.Record(end)
	return !end.Failed, nil
}

func (t *trial) describe(path string, step scenario.Step) string {
	switch items := t.manifests[path]; {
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
	gate := t.programs[step.Name]
	end.Program = step.Name
	for retries := step.Retries; ; {
		run, err := gate.Run(ctx, step.Timeout)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case run.TimedOut && err != nil:
			end.Failed, end.TimedOut, end.Message = true, true, fmt.Sprintf("%s waited %s and %s", step.Name, step.Timeout, gate.Blocked())
			return nil //nolint:nilerr // the program's failure, which is in the trace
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
	limited, cancel := context.WithTimeout(ctx, step.Timeout)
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
		return t.Plan.Errorf(path, "%v", err)
	}
	end.Failed, end.TimedOut = true, limited.Err() != nil
	name, cause := cmp.Or(step.Name, path), strings.TrimPrefix(err.Error(), context.DeadlineExceeded.Error()+": ")
	if end.Message = fmt.Sprintf("%s failed: %s", name, cause); end.TimedOut {
		end.Message = fmt.Sprintf("%s gave up after %s: %s", name, step.Timeout, cause)
	}
	return nil
}

// change carries out a patch or a delete.
func (t *trial) change(ctx context.Context, step scenario.Step) error {
	if step.Patch != nil && step.Patch.Objects != "" {
		return t.patchEach(ctx, step)
	}
	name := step.Delete
	if step.Patch != nil {
		name = step.Patch.Object
	}
	id, err := object.ParseName(name)
	r := t.Mirror.Catalog.Get(id.Resource)
	switch {
	case err != nil:
		return err
	case r.Version == "":
		return fmt.Errorf("the cluster has no resource %s", id.Resource)
	case step.Patch != nil && step.Patch.Subresource != "":
		return t.Client.Merge(ctx, r, id, step.Patch.Merge, step.Patch.Subresource)
	case step.Patch != nil:
		return t.Client.Merge(ctx, r, id, step.Patch.Merge)
	case t.applier.Forget(id):
		return nil
	}
	return t.Client.For(r, id.Namespace).Delete(ctx, id.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
}

func (t *trial) patchEach(ctx context.Context, step scenario.Step) error {
	in, inErr := object.ParseCollection(step.Patch.Objects)
	selector, err := labels.Parse(step.Patch.Selector)
	if err := errors.Join(inErr, err, t.Sync(ctx)); err != nil {
		return err
	}
	found := slices.DeleteFunc(t.Mirror.List(in), func(o *object.Object) bool { return !selector.Matches(labels.Set(o.GetLabels())) })
	if len(found) == 0 {
		return fmt.Errorf("there is none of %s to patch", &scenario.Target{Objects: step.Patch.Objects, Selector: step.Patch.Selector})
	}
	for _, o := range found {
		one := *step.Patch
		one.Object, one.Objects = path.Join(in.Resource, o.GetNamespace(), o.GetName()), ""
		err = errors.Join(err, t.change(ctx, scenario.Step{Patch: &one}))
	}
	return err
}
