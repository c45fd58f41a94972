// Package manifest reads the objects of a plan's setup and apply steps.
package manifest

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// Item is an object and where it was written.
type Item struct {
	*object.Object
	At input.Position
	// Inline objects are part of the scenario, so ${work} and ports are replaced in them.
	Inline bool
	// InSetup says that the object is part of the state that the trial starts from, and so is its status.
	InSetup bool
	// Chart is the plan's path of the chart that is expected to bring the object, if one is. Helm then creates it.
	Chart string
}

// Set holds the objects of a plan: under Setup, and under the path of each apply or chart step.
type Set map[string][]Item

// Setup is the key of the setup's objects.
const Setup = "setup"

// All yields every object, in a fixed order.
func (s Set) All() iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for _, key := range slices.Sorted(maps.Keys(s)) {
			for _, item := range s[key] {
				if !yield(item) {
					return
				}
			}
		}
	}
}

// Load reads all that the plan refers to.
func Load(p *plan.Plan) (Set, error) {
	set, _, err := LoadWithReleases(p)
	return set, err
}

// LoadWithReleases is Load for whoever installs the charts too.
func LoadWithReleases(p *plan.Plan) (Set, []*Release, error) {
	set := Set{}
	var releases []*Release
	generated := nameGenerator{}
	var problems []error
	p.EachManifest(func(path string, m *scenario.Manifest) {
		key := path
		at := path + ".apply"
		if strings.HasPrefix(path, Setup) {
			key = Setup
			at = path
		}
		var items []Item
		var err error
		if m.Chart != nil {
			var release *Release
			release, items, err = forecast(p, path, m.Chart, set, releases, generated)
			if release != nil {
				releases = append(releases, release)
			}
		} else {
			items, err = read(p, at, *m)
		}
		for i := range items {
			items[i].InSetup = key == Setup
			items[i].Object = generated.named(items[i].Object)
		}
		set[key] = append(set[key], items...)
		problems = append(problems, err)
	})
	// A chart that cannot be read may be the one that a step uninstalls.
	if errors.Join(problems...) == nil {
		problems = append(problems, readRemovals(p, set, releases))
	}
	return set, releases, errors.Join(append(problems, placeInNamespaces(set, releases))...)
}

// Index returns the index of the named object among the items, or -1.
func Index(items []Item, catalog *object.Catalog, name string) int {
	wanted, err := object.ParseName(name)
	return slices.IndexFunc(items, func(item Item) bool { return err == nil && Identify(catalog, item) == wanted })
}

// Identify returns the ID that the item will have in the cluster.
func Identify(catalog *object.Catalog, item Item) object.ID {
	id, _ := catalog.Identify(item.Object)
	if catalog.Get(id.Resource).Namespaced {
		id.Namespace = cmp.Or(id.Namespace, "default")
	}
	return id
}

// Catalog returns a catalog of the resources, and of those that the set's CRDs define.
func Catalog(resources []object.Resource, manifests Set) *object.Catalog {
	catalog := object.NewCatalog(resources)
	for item := range manifests.All() {
		if item.GetKind() == object.CRDs.Kind {
			catalog.Add(object.DefinedBy(item.Object))
		}
	}
	return catalog
}
