package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/port"
	"github.com/tardy/tardy/harness/internal/host/scratch"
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
	"github.com/tardy/tardy/harness/scenario"
)

// fillPlan decides what the plan leaves symbolic: ${work}, the ports, and the patches that it only refers to.
func (t *trial) fillPlan(context.Context) error {
	err := t.makeFolders()
	if err != nil {
		return err
	}
	followed := t.options.Plan.Derive(func(p *plan.Plan) {
		p.EachStep(func(_ string, step *scenario.Step) {
			if step.Patch != nil && err == nil {
				step.Patch.Merge, err = p.Follow(step.Patch.Merge)
			}
		})
	})
	values := map[string]string{"work": t.Work, "mounts": ""}
	lookup := func(name string) string {
		_, decided := values[name]
		if !decided && err == nil {
			values[name], err = t.reservePort()
		}
		return values[name]
	}
	followed.Unlimited = t.options.Debug != ""
	t.Plan = followed.Scaled()
	t.Plan.Scenario = plan.Fill(t.Plan.Scenario, lookup)
	t.manifests = manifest.Set{}
	for key, items := range t.options.Inputs.Manifests() {
		for _, item := range items {
			if item.Inline {
				item.Object = plan.Fill(plan.FillScaled(t.Plan, item.Object), lookup)
			}
			t.manifests[key] = append(t.manifests[key], item)
		}
	}
	return err
}

func (t *trial) makeFolders() error {
	folder, err := scratch.New()
	if err != nil {
		return err
	}
	t.scratch = folder.Path
	t.cleanups = append(t.cleanups, folder.Remove)
	parent := folder.Path
	if t.options.Keep {
		parent = t.options.Dir
	}
	t.Work, err = filepath.Abs(filepath.Join(parent, "work"))
	if err == nil {
		err = os.Mkdir(t.Work, 0o755)
	}
	if err != nil {
		return fmt.Errorf("making the folder for ${work}: %w", err)
	}
	return nil
}

func (t *trial) reservePort() (string, error) {
	reserved, err := port.Reserve()
	if err != nil {
		return "", err
	}
	t.cleanups = append(t.cleanups, func() error {
		reserved.Release()
		return nil
	})
	return strconv.Itoa(reserved.Number), nil
}

// assemble makes the parts of the trial, and the programs, faults and triggers that the plan brings.
func (t *trial) assemble(ctx context.Context) error {
	stop := t.Clock.AfterFunc(t.Plan.Timeout, func() { t.Abort(errTimeout) })
	context.AfterFunc(ctx, stop)
	t.pace.limits = append(t.pace.limits, stop)
	t.progress = newProgress(t.World, t.options.header(), t.options.Explored && slices.ContainsFunc(t.Plan.Steps, scenario.Step.IsGate))
	t.names = t.progress.history.Names
	t.watchEnding()
	t.learnSecrets()
	t.observeCluster()
	t.router = route.New(t.World)
	t.applier = &apply.Applier{World: t.World, AfterApply: t.router.Reconcile}
	t.checks = &check.Set{World: t.World, Router: t.router}
	t.board = trigger.NewBoard(t.checks)
	t.workloads = workload.New(t.World)
	t.programs = program.NewRegistry(t.World, program.Options{
		LogDir: t.options.Dir, Scratch: t.scratch, Handle: t.handle, OnLine: t.board.Log, IsEcho: t.router.IsAboutProbe,
		KeepHung: t.options.OnEnd != nil, Debug: t.options.Debug, OnDebug: t.options.OnDebug,
	})
	t.pods = pod.NewObserver(t.World, pod.Options{
		Programs: t.programs, Handle: t.handle, Names: t.names, Issues: t.router.Issues, OnWorkload: t.workloads.Track,
	})
	for _, part := range []func() error{t.addPrograms, t.addPods, t.addRuntime, t.addFaults, t.addTriggers} {
		err := part()
		if err != nil {
			return err
		}
	}
	return t.router.Start()
}

func (t *trial) addFaults() error {
	t.faults = &fault.Set{
		World: t.World, Board: t.board, Applier: t.applier, Router: t.router, Kubelet: t.kubelet,
		Programs: t.programs, Manifests: t.manifests, RunStep: t.runStep, OnChange: t.progress.wake,
	}
	return t.faults.Prepare()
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
			_, err := t.programs.AddLocal(step.Name, plan.Gate, plan.Index("steps", i), step.Program)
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
