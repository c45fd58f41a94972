package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/internal/trial/program"
	"github.com/tardy/tardy/harness/scenario"
)

// restoredCRDs is the key under which the manifests hold the setup's CRDs that come with the restore, and are not applied.
const restoredCRDs = "installed"

// resetCluster restores the cluster, with the setup's CRDs that no fault is about, and starts to mirror it.
func (t *preparation) resetCluster(ctx context.Context) error {
	var installed []manifest.Item
	var crds []*object.Object
	t.manifests[manifest.Setup] = slices.DeleteFunc(t.manifests[manifest.Setup], func(item manifest.Item) bool {
		kept := t.Plan.Can(capability.Exclusive) && isCRD(item) && !slices.ContainsFunc(t.Plan.Faults, func(f scenario.Fault) bool { return concernsCRD(f, item.GetName()) })
		if kept {
			installed = append(installed, item)
			crds = append(crds, manifest.Portable(item.Object))
		}
		return kept
	})
	t.manifests[restoredCRDs] = installed
	resources, err := t.Cluster.Reset(ctx, crds)
	var refused *cluster.RefusedError
	if errors.As(err, &refused) {
		return (&apply.Refusal{Item: installed[slices.Index(crds, refused.Object)], Cause: refused.Cause}).Input()
	} else if err != nil {
		return err
	}
	t.Mirror = object.NewMirror(manifest.Catalog(resources, t.manifests))
	stop, err := t.Cluster.Follow(ctx, t.Mirror.Apply)
	if err == nil {
		t.cleanups = append(t.cleanups, func() error { stop(); return nil })
	}
	return err
}

func (t *preparation) loadImages(ctx context.Context) error {
	if !t.Plan.Can(capability.RealNodes) {
		return nil
	}
	err := t.Access.Nodes.Withdraw(ctx, func(name string) bool { return images.Match(t.Plan.Images, name) != "" })
	if err != nil {
		return err
	}
	for i, image := range t.Plan.Cluster.Images {
		if strings.HasSuffix(image, ".tar") {
			image = t.Plan.Path(image)
		}
		err := t.Access.Nodes.LoadImage(ctx, image)
		if input.IsError(err) {
			return t.Plan.Errorf(plan.Index("cluster.images", i), "%v", err)
		}
		if err != nil {
			return fmt.Errorf("loading the image %s: %w", image, err)
		}
	}
	return t.loadMappedImages(ctx)
}

func concernsCRD(f scenario.Fault, name string) bool {
	return slices.ContainsFunc(f.Refs(), func(ref faultkind.Ref) bool { return ref.ID().Covers(object.CRDs.ID("", name)) })
}

// applySetup starts the controller manager between the namespaces and the rest, which may need what it puts into them.
func (t *trial) applySetup(ctx context.Context) error {
	setup, err := t.router.Complete(t.manifests)
	if err != nil {
		return err
	}
	parts := t.planInstallation(setup)
	for _, phase := range []func() error{
		func() error { return t.applier.Apply(ctx, parts.basics, false) },
		func() error { return t.startControllers(ctx) },
		func() error { return t.applier.Apply(ctx, parts.beforeCharts, false) },
		func() error { return t.beginCharts(ctx) },
		func() error { return t.applier.Apply(ctx, parts.afterCharts, false) },
		func() error { return t.router.AwaitServing(ctx, "") },
	} {
		err := phase()
		if err != nil {
			return apply.AsInput(err)
		}
	}
	t.router.KeepRenewing()
	t.Record(trace.Event{Type: trace.Ready})
	return nil
}

// startControllers returns once every namespace has its default objects, so that no program races the start.
func (t *trial) startControllers(ctx context.Context) error {
	if !t.HasControllers() {
		return nil
	}
	for _, name := range t.Roles().With(plan.System) {
		t.Go(func(ctx context.Context) error { return t.keepSystemUp(ctx, t.programs.Get(name)) })
	}
	err := t.prepareNextControllers()
	if err != nil {
		return err
	}
	return t.awaitNamespaceDefaults(ctx)
}

// keepSystemUp restarts one of the cluster's own programs after a fault has killed it. Any other exit ends the trial.
func (t *trial) keepSystemUp(ctx context.Context, p *program.Program) error {
	for {
		run, err := p.Run(ctx, 0)
		last := strings.Join(run.Output, "\n    ")
		switch {
		case err != nil:
			return err
		case strings.Contains(last, "not in the list of known controllers"):
			return t.Plan.Errorf("cluster.controllers", "%s", run.Output[len(run.Output)-1])
		case !run.Killed:
			return fmt.Errorf("kube-%s %s; its last output:\n    %s", p.Name, run.Exit, last)
		}
	}
}

func (t *trial) awaitNamespaceDefaults(ctx context.Context) error {
	return t.Mirror.Await(ctx, func() bool {
		return !slices.ContainsFunc(t.Mirror.List(object.Namespaces.ID("", "")), func(namespace *object.Object) bool {
			return namespace.GetDeletionTimestamp() == nil && slices.ContainsFunc(t.Plan.NamespaceDefaults(namespace.GetName()), func(id object.ID) bool {
				return t.Mirror.Get(id) == nil && !t.applier.Withheld(id)
			})
		})
	})
}

func (t *trial) startFaults(ctx context.Context) error { return t.faults.Start(ctx) }
