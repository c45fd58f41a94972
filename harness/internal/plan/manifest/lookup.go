package manifest

import (
	"cmp"
	"encoding/base64"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/chart"
)

// Find answers a template's lookup of one object from the items, without a cluster. It finds nothing for a list.
func Find(items []Item, l chart.Lookup) map[string]any {
	i := slices.IndexFunc(items, func(item Item) bool {
		isThere := l.Namespace == "" || l.Namespace == cmp.Or(item.GetNamespace(), metav1.NamespaceDefault)
		return item.GetAPIVersion() == l.APIVersion && item.GetKind() == l.Kind && item.GetName() == l.Name && isThere
	})
	if i < 0 {
		return map[string]any{}
	}
	found := items[i].DeepCopy()
	if l.Kind == object.Secrets.Kind {
		data := map[string]any{}
		for key, value := range object.Files(found) {
			data[key] = base64.StdEncoding.EncodeToString(value)
		}
		found.Object["data"] = data
		delete(found.Object, "stringData")
	}
	return found.Object
}
