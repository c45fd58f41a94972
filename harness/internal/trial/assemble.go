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
	"github.com/tardy/tardy/harness/internal/trial/kubelet"
	"github.com/tardy/tardy/harness/internal/trial/program"
	"github.com/tardy/tardy/harness/internal/trial/route"
	"github.com/tardy/tardy/harness/internal/trial/trigger"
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
	t.kubelet = kubelet.New(t.World)
	t.applier = &apply.Applier{World: t.World, AfterApply: t.router.Reconcile}
	t.checks = &check.Set{World: t.World, Router: t.router}
	t.board = trigger.NewBoard(t.checks)
	t.programs.OnLine = t.board.Log
	t.programs.IsEcho = t.router.IsAboutProbe
	t.faults = &fault.Set{
		World: t.World, Board: t.board, Applier: t.applier, Router: t.router, Kubelet: t.kubelet,
		Programs: t.programs, Manifests: t.manifests, RunStep: t.runStep, OnChange: t.progress.wake,
	}
	for _, part := range []func() error{t.addPrograms, t.addPods, t.addFaults, t.addTriggers} {
		err := part()
		if err != nil {
			return err
		}
	}
	if *t.Plan.Cluster.Kubelet {
		t.kubelet.Start()
	}
	return t.router.Start()
}

func (t *trial) addFaults() error {
	t.faults.Pods = t.pods
	return t.faults.Prepare()
}

func (t *trial) addPrograms() error {
	var problems []error
	add := func(name string, role plan.Role, launcher program.Launcher) {
		_, err := t.programs.Add(name, role, launcher)
		problems = append(problems, err)
	}
	for i, operator := range t.Plan.Operators {
		add(operator.Name, plan.Operator, t.launcherOf(plan.Index("operators", i), operator))
	}
	for i, step := range t.Plan.Steps {
		if step.IsGate() {
			add(step.Name, plan.Gate, &program.Local{Path: plan.Index("steps", i), Scratch: t.scratch, Spec: step.Program})
		}
	}
	if t.Plan.Can(capability.ProxiedControllers) && t.HasControllers() {
		add(scenario.ControllerManager, plan.System, &program.ControllerManager{})
	}
	return errors.Join(problems...)
}

func (t *trial) launcherOf(path string, operator scenario.Operator) program.Launcher {
	setup := t.manifests[manifest.Setup]
	i := manifest.Index(setup, t.Mirror.Catalog, operator.Workload)
	if i < 0 {
		return &program.Local{Path: path, Scratch: t.scratch, Spec: operator.Program}
	}
	// The workload leaves the setup, and is applied when it is time for operators to start.
	launcher := &program.Workload{Item: setup[i], Applier: t.applier}
	t.manifests[manifest.Setup] = slices.Delete(setup, i, i+1)
	return launcher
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
