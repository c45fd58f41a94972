package trial

import (
	"cmp"
	"context"
	"errors"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/input"
	"github.com/tardy/tardy/harness/internal/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// refuseOthers ends a trial on a shared cluster, before it has written anything, if it would change someone else's object.
func (t *trial) refuseOthers(context.Context) error {
	shared, ok := t.Cluster.(cluster.Shared)
	if !ok {
		return nil
	}
	var problems []error
	refuse := func(at input.Position, id object.ID) {
		if t.Mirror.Get(id) != nil && !shared.Owns(id) {
			problems = append(problems, at.Errorf("%s is in the cluster already, and Tardy changes only what it created; use another name, or leave it out", id))
		}
	}
	for item := range t.manifests.All() {
		refuse(item.At, identify(t.Mirror.Catalog, item))
	}
	t.Plan.EachStep(func(path string, step *scenario.Step) {
		id, _ := object.ParseName(cmp.Or(step.Delete, cmp.Or(step.Patch, &scenario.Patch{}).Object))
		refuse(t.Plan.At(path), id)
	})
	for i, f := range t.Plan.Faults {
		refuse(t.Plan.At(plan.Index("faults", i)), object.Secrets.In(f.Rotate))
	}
	return errors.Join(problems...)
}
