package trial

import (
	"cmp"
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

// refuseOthers ends a trial on a shared cluster, before it has written anything, if it would change someone else's object.
func (t *preparation) refuseOthers(ctx context.Context) error {
	shared := t.Access.Shared
	if shared == nil {
		return nil
	}
	var problems []error
	refuse := func(at input.Position, id object.ID) {
		r := t.Mirror.Catalog.Get(id.Resource)
		if id.Name == "" || r.Version == "" || shared.Owns(id) {
			return
		}
		// The mirror lacks the objects of aggregated APIs.
		_, err := t.Cluster.Client().For(r, id.Namespace).Get(ctx, id.Name, metav1.GetOptions{})
		if err == nil {
			problems = append(problems, at.Errorf("%s is in the cluster already, and Tardy changes only what it created; use another name, or leave it out", id))
		} else {
			problems = append(problems, cluster.IgnoreMissing(err))
		}
	}
	refuseNamed := func(path string, names ...string) {
		for _, name := range names {
			id, _ := object.ParseName(name)
			refuse(t.Plan.At(path), id)
		}
	}
	for item := range t.manifests.All() {
		if manifest.IsClusters(item.Object) {
			continue
		}
		refuse(item.At, manifest.Identify(t.Mirror.Catalog, item))
	}
	t.Plan.EachStep(func(path string, step *scenario.Step) {
		refuseNamed(path, step.Delete, cmp.Or(step.Patch, &scenario.Patch{}).Object)
	})
	for i, f := range t.Plan.Faults {
		for _, ref := range f.Refs() {
			refuse(t.Plan.At(plan.Index("faults", i)), ref.ID())
		}
	}
	return errors.Join(problems...)
}
