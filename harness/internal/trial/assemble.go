package trial

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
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

// fillPlan decides what the plan leaves symbolic: ${work} and the ports.
func (t *trial) fillPlan(context.Context) error {
	folder, err := scratch.New()
	if err != nil {
		return err
	}
	t.scratch, t.cleanups = folder.Path, append(t.cleanups, folder.Remove)
	values := map[string]string{"work": filepath.Join(folder.Path, "work"), "mounts": ""}
	if t.options.Keep {
		values["work"], err = filepath.Abs(filepath.Join(t.options.Dir, "work"))
	}
	if err = errors.Join(err, os.Mkdir(values["work"], 0o755)); err != nil {
		return err
	}
	t.Work = values["work"]
	lookup := func(name string) string {
		if _, decided := values[name]; !decided && err == nil {
			var reserved *port.Port
			if reserved, err = port.Reserve(); err == nil {
				values[name] = strconv.Itoa(reserved.Number)
				t.cleanups = append(t.cleanups, func() error { reserved.Release(); return nil })
			}
		}
		return values[name]
	}
	t.Plan = t.options.Plan.Scaled()
	t.Plan.Scenario, t.manifests = plan.Fill(t.Plan.Scenario, lookup), manifest.Set{}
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

// assemble makes the parts of the trial. After it, no more triggers, faults or programs are added.
func (t *trial) assemble(ctx context.Context) error {
	limit := time.AfterFunc(t.Plan.Timeout, func() { t.Abort(errTimeout) })
	context.AfterFunc(ctx, func() { limit.Stop() })
	t.progress = newProgress(t.World)
	t.watchEnding()
	t.observeCluster()
	t.router, t.kubelet = route.New(t.World), kubelet.New(t.World)
	t.applier = &apply.Applier{World: t.World, AfterApply: t.router.Reconcile}
	t.checks = &check.Set{World: t.World, Router: t.router}
	t.board = trigger.NewBoard(t.checks)
	if err := t.addPrograms(); err != nil {
		return err
	}
	*t.faults = fault.Set{
		World: t.World, Board: t.board, Applier: t.applier, Router: t.router, Kubelet: t.kubelet,
		Programs: t.programs, Manifests: t.manifests, RunStep: t.runStep,
	}
	if err := errors.Join(t.faults.Prepare(), t.addTriggers()); err != nil {
		return err
	}
	if *t.Plan.Cluster.Kubelet {
		t.kubelet.Start()
	}
	return t.router.Start()
}

func (t *trial) addPrograms() (err error) {
	t.programs = map[string]*program.Program{}
	options := program.Options{LogDir: t.options.Dir, ScratchDir: t.scratch, OnLine: t.board.Log}
	add := func(p *program.Program, problem error) {
		if err = errors.Join(err, problem); problem == nil {
			t.programs[p.Name], t.cleanups = p, append(t.cleanups, p.Close)
		}
	}
	if managed, ok := t.Cluster.(cluster.Managed); ok && len(*t.Plan.Cluster.Controllers) > 0 {
		add(program.NewControllerManager(t.World, managed, options))
	}
	t.Plan.EachProgram(func(path, name string, spec scenario.Program) {
		if !spec.Run.IsZero() {
			add(program.New(t.World, name, path, spec, options))
		}
	})
	for _, operator := range t.Plan.Operators {
		if i := manifest.Index(t.manifests[manifest.Setup], t.Mirror.Catalog, operator.Workload); i >= 0 {
			// It is applied when it is time for operators to start.
			add(program.NewWorkload(t.World, operator.Name, t.manifests[manifest.Setup][i], t.applier, options))
			t.manifests[manifest.Setup] = slices.Delete(t.manifests[manifest.Setup], i, i+1)
		}
	}
	return err
}

// addTriggers arms those that steps wait for at once, so that an event which comes before its wait is not lost.
func (t *trial) addTriggers() (err error) {
	t.triggers = map[string]*trigger.Trigger{}
	add := func(path, program string, spec *scenario.Trigger) {
		added, problem := t.board.Add(spec, false)
		if err = errors.Join(err, problem); added != nil {
			added.Program, t.triggers[path] = program, added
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
