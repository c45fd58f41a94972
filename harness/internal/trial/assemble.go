package trial

import (
	"context"
	"errors"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/internal/trial/check"
	"github.com/tardy/tardy/harness/internal/trial/fault"
	"github.com/tardy/tardy/harness/internal/trial/pod"
	"github.com/tardy/tardy/harness/internal/trial/program"
	"github.com/tardy/tardy/harness/internal/trial/route"
	"github.com/tardy/tardy/harness/internal/trial/trigger"
	"github.com/tardy/tardy/harness/internal/trial/workload"
	"github.com/tardy/tardy/harness/internal/trial/world"
	"github.com/tardy/tardy/harness/scenario"
)

// newTrial makes the parts of a trial, each after those that it needs. Nothing of the plan's is in them yet.
func newTrial(w *world.World, options Options, manifests manifest.Set, scratch string) *trial {
	t := &trial{World: w, options: options, manifests: manifests, scratch: scratch}
	t.progress = newProgress(w, options.header(), options.Explored && slices.ContainsFunc(w.Plan.Steps, scenario.Step.IsGate))
	t.names = t.progress.history.Names
	// These listen to the mirror first, so that a change is in the trace before anything that follows from it.
	t.learnSecrets()
	t.observeCluster()
	t.router = route.New(w)
	t.applier = &apply.Applier{World: w, AfterApply: t.router.Reconcile, OnRefusal: t.router.NoteRefusal, FailedCalls: t.router.Failed}
	t.checks = &check.Set{World: w, Router: t.router}
	t.comparison = newComparison(w, t.names, options.Baseline, options.OnEnding != nil, t.applier.IsPutOff, t.manifests)
	t.board = trigger.NewBoard(t.checks)
	t.workloads = workload.New(w)
	t.programs = program.NewRegistry(w, program.Options{
		LogDir: options.Dir, Scratch: t.scratch, Handle: t.handle, OnLine: t.board.Log, IsEcho: t.router.IsAboutProbe,
		KeepHung: options.OnEnd != nil, Debug: options.Debug, OnDebug: options.OnDebug,
	})
	t.pods = pod.NewObserver(w, pod.Options{
		Programs: t.programs, Handle: t.handle, Names: t.names, Issues: t.router.Issues, OnWorkload: t.workloads.Track, OnIdle: t.workloads.Excuse,
	})
	return t
}

// assemble adds what the plan brings. Faults name programs and act on the runtime, and may take a backend from the router.
func (t *trial) assemble(ctx context.Context) error {
	stop := t.Clock.AfterFunc(t.Plan.Timeout, func() { t.Abort(errTimeout) })
	context.AfterFunc(ctx, stop)
	t.pace.limits = append(t.pace.limits, stop)
	for _, add := range []func() error{t.addPrograms, t.addPods, t.addRuntime, t.addFaults, t.addTriggers} {
		err := add()
		if err != nil {
			return err
		}
	}
	return t.router.Start()
}

func (t *trial) addFaults() (err error) {
	t.faults, err = fault.NewSet(fault.Parts{
		World: t.World, Board: t.board, Applier: t.applier, Router: t.router, Kubelet: t.runtime,
		Programs: t.programs, Manifests: t.manifests, RunStep: t.runStep, OnChange: t.progress.wake,
	})
	return err
}

func (t *trial) addPrograms() error {
	var problems []error
	t.launchers = map[string]func(context.Context) error{}
	for i, operator := range t.Plan.Operators {
		launch, err := t.addOperator(plan.Index("operators", i), operator)
		t.launchers[operator.Name] = launch
		problems = append(problems, err)
	}
	for i, step := range t.Plan.Steps {
		if step.IsGate() {
			_, err := t.programs.AddLocal(step.Name, t.Plan.Roles()[step.Name], plan.Index("steps", i), t.options.Inputs.Tests.Program(step))
			problems = append(problems, err)
		}
	}
	if t.Plan.Can(capability.ProxiedControllers) && t.HasControllers() {
		_, err := t.programs.AddControllerManager()
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// addOperator returns what starts it.
func (t *trial) addOperator(path string, operator scenario.Operator) (launch func(context.Context) error, err error) {
	setup := t.manifests[manifest.Setup]
	i := manifest.Index(setup, t.Mirror.Catalog, operator.Workload)
	if i < 0 {
		p, err := t.programs.AddLocal(operator.Name, plan.Operator, path, operator.Program)
		return func(ctx context.Context) error { return t.supervise(ctx, p) }, err
	}
	// The workload leaves the setup, and is applied when it is time for operators to start.
	item := setup[i]
	t.manifests[manifest.Setup] = slices.Delete(setup, i, i+1)
	return t.pods.Pick(operator.Name, item, t.applier)
}

// addTriggers arms those that steps wait for at once, so that an event which comes before its wait is not lost.
func (t *trial) addTriggers() (err error) {
	t.triggers = map[string]*trigger.Trigger{}
	add := func(path, program string, spec *scenario.Trigger) {
		added, problem := t.board.Add(spec, false)
		err = errors.Join(err, problem)
		if added != nil {
			added.Program = program
			t.triggers[path] = added
			added.Arm()
		}
	}
	for i, operator := range t.Plan.Operators {
		add(plan.Index("operators", i), operator.Name, operator.Ready)
	}
	t.Plan.EachStep(func(path string, step *scenario.Step) { add(path, "", step.Wait) })
	return err
}

func isCRD(item manifest.Item) bool { return item.GetKind() == object.CRDs.Kind }
