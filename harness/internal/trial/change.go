package trial

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/scenario"
)

// change carries out a patch or a delete.
func (t *trial) change(ctx context.Context, step scenario.Step) error {
	if step.Patch != nil && step.Patch.Objects != "" {
		return t.patchEach(ctx, step)
	}
	defer t.Meter.Work()()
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
		return t.applier.Patch(ctx, r, id, step.Patch.Merge, step.Patch.Subresource)
	case step.Patch != nil:
		return t.applier.Patch(ctx, r, id, step.Patch.Merge)
	case t.applier.Forget(id):
		return nil
	}
	return t.Client.For(r, id.Namespace).Delete(ctx, id.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
}

func (t *trial) patchEach(ctx context.Context, step scenario.Step) error {
	in, inErr := object.ParseCollection(step.Patch.Objects)
	selector, err := labels.Parse(step.Patch.Selector)
	if inErr != nil || err != nil {
		return errors.Join(inErr, err)
	}
	err = t.Sync(ctx)
	if err != nil {
		return err
	}
	found := slices.DeleteFunc(t.Mirror.List(in), func(o *object.Object) bool { return !selector.Matches(labels.Set(o.GetLabels())) })
	if len(found) == 0 {
		return fmt.Errorf("there is none of %s to patch", &scenario.Target{Objects: step.Patch.Objects, Selector: step.Patch.Selector})
	}
	for _, o := range found {
		one := *step.Patch
		one.Object = path.Join(in.Resource, o.GetNamespace(), o.GetName())
		one.Objects = ""
		err = errors.Join(err, t.change(ctx, scenario.Step{Patch: &one}))
	}
	return err
}
