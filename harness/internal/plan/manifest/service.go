package manifest

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/images"
)

// BackedServices says of each Service of the manifests whether it selects one of their workloads in which something runs.
func BackedServices(p *plan.Plan, manifests Set, catalog *object.Catalog) map[object.ID]bool {
	backed := map[object.ID]bool{}
	workloads := Workloads(manifests.All(), catalog)
	for item := range manifests.All() {
		if item.GetKind() != object.Services.Kind {
			continue
		}
		id := Identify(catalog, item)
		backed[id] = slices.ContainsFunc(workloads, func(w Workload) bool {
			return images.AnyRuns(p, &w.Pod.Spec) && w.Pod.Namespace == id.Namespace && Selects(item.Object, w.Pod.Labels)
		})
	}
	return backed
}

// Selects reports whether the Service's selector matches a pod's labels. The caller compares their namespaces.
func Selects(service *object.Object, podLabels labels.Set) bool {
	selector, _, _ := unstructured.NestedStringMap(service.Object, "spec", "selector") // the server refuses any other
	return len(selector) > 0 && labels.ValidatedSetSelector(selector).Matches(podLabels)
}
