package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/scenario"
)

// resetCluster restores the cluster, with the setup's CRDs that no fault is about, and starts to mirror it.
func (t *trial) resetCluster(ctx context.Context) error {
	var installed []manifest.Item
	var crds []*object.Object
	t.manifests[manifest.Setup] = slices.DeleteFunc(t.manifests[manifest.Setup], func(item manifest.Item) bool {
		_, shared := t.Cluster.(cluster.Shared)
		kept := !shared && isCRD(item) && !slices.ContainsFunc(t.Plan.Faults, func(f scenario.Fault) bool { return concernsCRD(f, item.GetName()) })
		if kept {
			installed, crds = append(installed, item), append(crds, manifest.Portable(item.Object))
		}
		return kept
	})
	t.manifests["installed"] = installed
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

func (t *trial) loadImages(ctx context.Context) error {
	for i, image := range t.Plan.Cluster.Images {
		if strings.HasSuffix(image, ".tar") {
			image = t.Plan.Path(image)
		}
		if nodes, ok := t.Cluster.(cluster.Nodes); !ok {
			break
		} else if err := nodes.LoadImage(ctx, image); input.IsError(err) {
			return t.Plan.Errorf(plan.Index("cluster.images", i), "%v", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func concernsCRD(f scenario.Fault, name string) bool {
	id := object.CRDs.Key() + "/" + name
	return f.Unserved == "crd/"+name || slices.Contains(f.Reorder, id) || f.Late != nil && (f.Late.Object == id || f.Late.Objects == object.CRDs.Key())
}

// applySetup starts the controller manager between the namespaces and the rest, which may need what it puts into them.
func (t *trial) applySetup(ctx context.Context) error {
	setup, err := t.router.Complete(t.manifests)
	if err != nil {
		return err
	}
	isBasic := func(item manifest.Item) bool { return isCRD(item) || item.GetKind() == object.Namespaces.Kind }
	basics := slices.DeleteFunc(slices.Clone(setup), func(item manifest.Item) bool { return !isBasic(item) })
	for _, phase := range []func() error{
		func() error { return t.applier.Apply(ctx, basics, false) },
		func() error { return t.startControllerManager(ctx) },
		func() error { return t.applier.Apply(ctx, slices.DeleteFunc(setup, isBasic), false) },
		func() error { return t.router.AwaitServing(ctx, "") },
	} {
		var refusal *apply.Refusal
		if err := phase(); errors.As(err, &refusal) {
			return refusal.Input()
		} else if err != nil {
			return err
		}
	}
	for _, p := range t.programs {
		if p.Name != scenario.ControllerManager {
			p.Listener.Attach(p.Name, t.handle)
		}
	}
	t.Record(trace.Event{Type: trace.Ready})
	return nil
}

// startControllerManager returns once every namespace has its furniture, so that no program races the start.
func (t *trial) startControllerManager(ctx context.Context) error {
	manager := t.programs[scenario.ControllerManager]
	managed, isManaged := t.Cluster.(cluster.Managed)
	if shared, ok := t.Cluster.(cluster.Shared); isManaged && manager == nil || ok && !shared.HasControllers() {
		return nil
	} else if !isManaged {
		return t.awaitFurniture(ctx)
	}
	manager.Listener.Attach(manager.Name, t.handle)
	t.Go(func(ctx context.Context) error {
		for {
			run, err := manager.Run(ctx, 0)
			last := strings.Join(run.Output, "\n    ")
			switch {
			case err != nil:
				return err
			case strings.Contains(last, "not in the list of known controllers"):
				return t.Plan.Errorf("cluster.controllers", "%s", run.Output[len(run.Output)-1])
			case !run.Killed:
				return fmt.Errorf("kube-controller-manager %s; its last output:\n    %s", run.Exit, last)
			}
		}
	})
	// The next one loads while this one sleeps between its looks at its caches.
	if t.options.More {
		if err := managed.Prepare(*t.Plan.Cluster.Controllers); err != nil {
			return err
		}
	}
	return t.awaitFurniture(ctx)
}

func (t *trial) awaitFurniture(ctx context.Context) error {
	return t.Mirror.Await(ctx, func() bool {
		return !slices.ContainsFunc(t.Mirror.List(object.Namespaces.ID("", "")), func(namespace *object.Object) bool {
			return namespace.GetDeletionTimestamp() == nil && slices.ContainsFunc(t.Plan.Furniture(namespace.GetName()), func(id object.ID) bool {
				return t.Mirror.Get(id) == nil && !t.applier.Withheld(id)
			})
		})
	})
}
