package trial

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/scenario"
)

// runDelete carries out a delete step, in any of its forms.
func (t *trial) runDelete(ctx context.Context, path string, step scenario.Step) error {
	var ids []object.ID
	err := poll.Patiently(ctx, func() (err error) {
		ids, err = t.toDelete(ctx, path, step)
		return err
	})
	if err != nil {
		return err
	}
	shared := t.Access.Shared
	uids := map[object.ID]types.UID{}
	for _, id := range ids {
		// What is named was checked before the trial.
		isSelected := step.DeleteAll != nil && step.DeleteAll.Objects != "" && !t.applier.IsPutOff(id)
		if isSelected && shared != nil && !shared.Owns(id) && !shared.Owns(object.Namespaces.ID("", id.Namespace)) {
			return t.Plan.Errorf(path+".delete", "that would delete %s, and Tardy changes only what it created; narrow the selector", id)
		}
	}
	for _, id := range ids {
		err = apply.Persist(ctx, true, func() error {
			err := t.deleteOne(ctx, id, uids)
			if step.DeleteAll != nil {
				return cluster.IgnoreMissing(err) // it may have gone with its owner
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if !step.WaitUntilGone {
		return nil
	}
	return t.awaitGone(ctx, ids, uids)
}

// toDelete returns the step's objects. Of several it returns those that exist or that a fault keeps back, if there is one.
func (t *trial) toDelete(ctx context.Context, path string, step scenario.Step) ([]object.ID, error) {
	all := step.DeleteAll
	if all == nil {
		id, err := object.ParseName(step.Delete)
		return []object.ID{id}, err
	}
	err := t.Sync(ctx)
	var ids []object.ID
	for _, item := range slices.Backward(t.manifests[manifest.Deleted(path)]) {
		id := manifest.Identify(t.Mirror.Catalog, item)
		if t.Mirror.Get(id) != nil || t.applier.IsPutOff(id) {
			ids = append(ids, id)
		}
	}
	if all.Objects != "" {
		in, _ := object.ParseCollection(all.Objects) // both have been validated
		selector, _ := labels.Parse(all.Selector)
		ids = t.selectObjects(in, selector)
		for _, p := range t.applier.PutOff() {
			if in.Covers(p.ID) && selector.Matches(labels.Set(p.Labels)) {
				ids = append(ids, p.ID)
			}
		}
	}
	if err == nil && len(ids) == 0 {
		err = fmt.Errorf("there is none of %s to delete", all)
	}
	return ids, err
}

// deleteOne notes which object had the name, since another may have it by the time that this one is gone.
func (t *trial) deleteOne(ctx context.Context, id object.ID, uids map[object.ID]types.UID) error {
	defer t.Meter.Work()()
	r := t.Mirror.Catalog.Get(id.Resource)
	if r.Version == "" {
		return fmt.Errorf("the cluster has no resource %s", id.Resource)
	}
	if t.applier.Forget(id) {
		t.workloads.Forget(id)
		return nil
	}
	err := t.Sync(ctx)
	if err != nil {
		return err
	}
	current := t.Mirror.Get(id)
	if current != nil {
		uids[id] = current.GetUID()
	}
	return t.applier.Observe(func() error {
		return t.Client.For(r, id.Namespace).Delete(ctx, id.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	})
}

func (t *trial) awaitGone(ctx context.Context, ids []object.ID, uids map[object.ID]types.UID) error {
	var remains error
	err := t.Sync(ctx)
	if err != nil {
		return err
	}
	_ = t.Mirror.Await(ctx, func() bool { // what remains says more than that the time is up
		remains = nil
		for _, id := range ids {
			o := t.Mirror.Get(id)
			if o != nil && (uids[id] == "" || o.GetUID() == uids[id]) {
				remains = fmt.Errorf("%s is not gone%s", id, describeFinalizers(o))
			}
		}
		return remains == nil
	})
	return remains
}

func describeFinalizers(o *object.Object) string {
	if len(o.GetFinalizers()) == 0 {
		return ""
	}
	return ": it has the finalizers " + strings.Join(o.GetFinalizers(), ", ")
}
