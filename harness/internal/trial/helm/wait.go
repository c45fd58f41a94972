package helm

import (
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/kube"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/workload"
)

// Wait is something that Helm waits for: hooks to end, or objects to be ready or gone.
type Wait struct {
	// Objects are what it is for, and State says how one of them stands. A name comes with that of a workload.
	Objects []object.ID
	State   func(object.ID) (string, workload.State)
	// ForOperators says that it is for all that the chart runs, which a local operator may stand in for.
	ForOperators bool
}

// Pending returns the state of an object that has failed, or else of the first that is not there yet, or else zero.
func (w Wait) Pending() workload.State {
	var pending workload.State
	for _, id := range slices.Backward(w.Objects) {
		_, state := w.State(id)
		if state.Found != "" && !pending.Final {
			pending = state
		}
	}
	return pending
}

// IsOver reports whether all are there, or one has failed for good.
func (w Wait) IsOver() bool {
	pending := w.Pending()
	return pending.Found == "" || pending.Final
}

// client is Helm's, with waits that read the mirror. Helm's own would watch the server, and time out by the machine's
// clock. These have no timeout, since the caller has one that allows for the faults.
type client struct {
	kube.Interface
	run *run
}

func (c client) GetWaiter(kube.WaitStrategy) (kube.Waiter, error) { return waiter{c.run}, nil }

type waiter struct{ *run }

func idsOf(resources kube.ResourceList) []object.ID {
	var ids []object.ID
	for _, info := range resources {
		resource := object.Resource{Group: info.Mapping.Resource.Group, Plural: info.Mapping.Resource.Resource}
		ids = append(ids, resource.ID(info.Namespace, info.Name))
	}
	return ids
}

// WatchUntilReady waits for a hook that is a Job or a pod, if something runs in it.
func (w waiter) WatchUntilReady(resources kube.ResourceList, _ time.Duration) error {
	hooks := slices.DeleteFunc(idsOf(resources), func(id object.ID) bool { return !manifest.IsJob(id) && id.Resource != object.Pods.Key() })
	if len(hooks) == 0 {
		return nil
	}
	err := w.settle()
	hooks = slices.DeleteFunc(hooks, func(id object.ID) bool {
		name, _ := w.workloads.State(id)
		if name == "" && manifest.IsJob(id) && w.world.Plan.Can(capability.StandInKubelet) {
			w.world.Trace.Notef("the hook %s is not waited for, since nothing runs in it; map its image in images", id)
		}
		return name == ""
	})
	if err != nil || len(hooks) == 0 {
		return err
	}
	wait := Wait{Objects: hooks, State: w.workloads.State}
	err = w.caller.Await(w.ctx, wait)
	if err == nil && wait.Pending().Final {
		w.hookFailed.Store(true)
		return fmt.Errorf("%w: %s", ErrHookFailed, wait.Pending().Found)
	}
	return err
}

// Wait is called once the chart's own objects have been written.
func (w waiter) Wait(resources kube.ResourceList, _ time.Duration) error {
	err := w.settle()
	w.caller.Released()
	if err != nil || !w.release.Wait {
		return err
	}
	return w.caller.Await(w.ctx, Wait{Objects: slices.DeleteFunc(idsOf(resources), manifest.IsJob), State: w.readiness, ForOperators: true})
}

// WaitWithJobs is for a flag that Tardy does not set.
func (w waiter) WaitWithJobs(resources kube.ResourceList, timeout time.Duration) error {
	return w.Wait(resources, timeout)
}

// readiness is that of a workload whose pods run, or of a custom resource, which Helm 3 does not wait for. Nothing
// else could become ready for sure: no volume is provisioned, and without images no controller runs.
func (w waiter) readiness(id object.ID) (string, workload.State) {
	o := w.world.Mirror.Get(id)
	isCustom := w.world.Mirror.Get(object.CRDs.ID("", id.Resource)) != nil
	if o == nil || !isCustom || w.release.Helm == 3 || len(w.world.Plan.Images) == 0 {
		return w.workloads.State(id)
	}
	why := workload.Unready(o)
	if why == "" {
		return "", workload.State{}
	}
	return "", workload.State{Found: fmt.Sprintf("Helm waits for %s: %s", id, why)}
}

// WaitForDelete does not wait where Helm 4 does not, which is without its --wait.
func (w waiter) WaitForDelete(resources kube.ResourceList, _ time.Duration) error {
	wait := Wait{Objects: idsOf(resources), State: func(id object.ID) (string, workload.State) {
		if w.world.Mirror.Get(id) == nil || w.isHidden(id) {
			return "", workload.State{}
		}
		return "", workload.State{Found: fmt.Sprintf("Helm waits for %s to be deleted", id)}
	}}
	err := w.abortOn(w.world.Sync(w.ctx))
	if err != nil || w.hookFailed.Load() || !w.release.Wait && w.release.Helm != 3 || wait.Pending().Found == "" {
		return err
	}
	return w.caller.Await(w.ctx, wait)
}
