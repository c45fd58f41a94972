package trial

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/scenario"
)

// patch tries a patch step once.
func (t *trial) patch(ctx context.Context, patch *scenario.Patch) error {
	if patch.Objects == "" {
		id, _ := object.ParseName(patch.Object) // it has been validated, like the others
		return t.patchOne(ctx, id, patch)
	}
	in, _ := object.ParseCollection(patch.Objects)
	selector, _ := labels.Parse(patch.Selector)
	err := t.Sync(ctx)
	if err != nil {
		return err
	}
	ids := t.selectObjects(in, selector)
	if len(ids) == 0 {
		return fmt.Errorf("there is none of %s to patch", &scenario.Target{Objects: patch.Objects, Selector: patch.Selector})
	}
	for _, id := range ids {
		err = errors.Join(err, t.patchOne(ctx, id, patch))
	}
	return err
}

func (t *trial) patchOne(ctx context.Context, id object.ID, patch *scenario.Patch) error {
	defer t.Meter.Work()()
	r := t.Mirror.Catalog.Get(id.Resource)
	if r.Version == "" {
		return fmt.Errorf("the cluster has no resource %s", id.Resource)
	}
	return t.applier.Patch(ctx, r, id, patch)
}

func (t *trial) selectObjects(in object.ID, selector labels.Selector) []object.ID {
	var ids []object.ID
	for _, o := range t.Mirror.List(in) {
		if selector.Matches(labels.Set(o.GetLabels())) {
			ids = append(ids, object.ID{Resource: in.Resource, Namespace: o.GetNamespace(), Name: o.GetName()})
		}
	}
	return ids
}
