package pod

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/apply"
)

// Pick makes the first container of a workload's pods the operator of that name, on real nodes. The returned function
// applies the workload.
func (o *Observer) Pick(name string, item manifest.Item, applier *apply.Applier) (launch func(context.Context) error, err error) {
	item.Chart = "" // Tardy applies it, in Helm's place
	found := manifest.Workloads(slices.Values([]manifest.Item{item}), o.world.Mirror.Catalog)
	if len(found) == 0 || len(found[0].Pod.Spec.Containers) == 0 {
		return nil, item.At.Errorf("the workload of %s has no container that can be read, or belongs to another workload", name)
	}
	// The judges hold it to an operator's ready and the checks, and not to its workload's being available.
	operator, err := o.addProgram(name, plan.Operator, object.ID{})
	if err != nil {
		return nil, err
	}
	o.joining.Lock()
	o.picked[found[0].ID] = operator
	o.joining.Unlock()
	return func(ctx context.Context) error {
		err := apply.AsInput(applier.Apply(ctx, []manifest.Item{item}, true))
		for _, source := range neededBy(found[0].Pod) {
			if err == nil {
				err = operator.AwaitObject(ctx, source)
			}
		}
		return err
	}, nil
}

// neededBy returns the objects without which a pod of the template is not created, or does not start.
func neededBy(template *corev1.Pod) []manifest.Source {
	needs := []manifest.Source{{Object: object.Namespaces.ID("", template.Namespace)}, {Object: accountOf(template)}}
	if ptr.Deref(template.Spec.AutomountServiceAccountToken, true) {
		needs = append(needs, manifest.Source{Object: object.ConfigMaps.ID(template.Namespace, plan.RootCA)})
	}
	return append(needs, manifest.Required(template)...)
}
