package object

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tardy/tardy/harness/internal/base/input"
)

// Catalog knows the cluster's resources, and those of CRDs that are still to come.
type Catalog struct {
	mutex     sync.RWMutex
	resources []Resource
	byKind    map[schema.GroupKind]int
}

// NewCatalog returns a catalog of the resources. Where two share a spelling, the earlier one has it.
func NewCatalog(resources []Resource) *Catalog {
	c := &Catalog{byKind: map[schema.GroupKind]int{}}
	for _, r := range resources {
		c.Add(r)
	}
	return c
}

// Add learns a resource, or replaces what was known of it.
func (c *Catalog) Add(r Resource) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	kind := schema.GroupKind{Group: r.Group, Kind: r.Kind}
	i, known := c.byKind[kind]
	if known {
		c.resources[i] = r
		return
	}
	c.byKind[kind] = len(c.resources)
	c.resources = append(c.resources, r)
}

// All returns the resources for which keep is true.
func (c *Catalog) All(keep func(Resource) bool) []Resource {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	var kept []Resource
	for _, r := range c.resources {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

// ByKind returns the resource of a kind.
func (c *Catalog) ByKind(kind schema.GroupKind) (Resource, bool) {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	i, known := c.byKind[kind]
	if !known {
		return Resource{}, false
	}
	return c.resources[i], true
}

// Get returns the resource with that key. Of an unknown one it returns what the key tells.
func (c *Catalog) Get(key string) Resource {
	plural, group, _ := strings.Cut(key, ".")
	found := c.All(func(r Resource) bool { return r.Plural == plural && r.Group == group })
	if len(found) > 0 {
		return found[0]
	}
	return Resource{Group: group, Plural: plural}
}

// Identify returns the ID of an object, if its kind is known.
func (c *Catalog) Identify(o *Object) (ID, bool) {
	r, known := c.ByKind(o.GroupVersionKind().GroupKind())
	if !r.Namespaced {
		return r.ID("", o.GetName()), known
	}
	return r.ID(o.GetNamespace(), o.GetName()), known
}

// Resolve replaces the user's spelling of the resource by its key. An unknown resource is taken at its word if it is
// written in full, since a program may install its CRD during the trial.
func (c *Catalog) Resolve(id ID) (ID, error) {
	found := c.All(func(r Resource) bool { return r.Spelled(id.Resource) })
	if len(found) == 0 {
		word, group, qualified := strings.Cut(id.Resource, ".")
		taken := len(c.All(func(r Resource) bool { return r.Spelled(word) })) > 0
		if qualified && id.Resource == strings.ToLower(id.Resource) && (!taken || strings.Contains(group, ".")) {
			return id, nil
		}
		return id, c.unknown(id.Resource)
	}
	r := found[0]
	switch {
	case r.Namespaced && id.Name != "" && id.Namespace == "":
		return id, fmt.Errorf("%s are namespaced; write %s/NAMESPACE/%s", r.Plural, id.Resource, id.Name)
	case !r.Namespaced && id.Namespace != "":
		return id, fmt.Errorf("%s are cluster-scoped; leave out the namespace %q", r.Plural, id.Namespace)
	}
	id.Resource = r.Key()
	return id, nil
}

func (c *Catalog) unknown(spelling string) error {
	var words []string
	for _, r := range c.All(func(Resource) bool { return true }) {
		words = append(words, r.Words()...)
	}
	slices.Sort(words)
	hint := input.Suggest(spelling, words)
	if hint != "" {
		return fmt.Errorf("there is no resource %q%s", spelling, hint)
	}
	return fmt.Errorf("there is no resource %q; add its CRD to the setup, or if a program installs it write it in full, like widgets.example.com", spelling)
}

// Owner returns the ID of the owner that an object in the namespace refers to, if its kind is known.
func (c *Catalog) Owner(namespace string, reference metav1.OwnerReference) (ID, bool) {
	r, known := c.ByKind(schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind())
	if !r.Namespaced {
		namespace = ""
	}
	return r.ID(namespace, reference.Name), known
}
