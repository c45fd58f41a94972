package plan

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/scenario"
)

// Weakness is a family of faults, and the dependency that they are in. Faults that differ only in their kind, their
// moment or their length have the same one.
type Weakness struct {
	Family     faultkind.Family
	Dependency string
}

// String returns the form in which it is stored, such as "absence configmaps/demo/ca".
func (w Weakness) String() string { return string(w.Family) + " " + w.Dependency }

// ParseWeakness reads what String wrote.
func ParseWeakness(text string) Weakness {
	family, dependency, _ := strings.Cut(text, " ")
	return Weakness{faultkind.Family(family), dependency}
}

// Weaknesses returns the weaknesses that the faults probe, as text, sorted and each once.
func Weaknesses(faults []scenario.Fault) []string {
	var all []string
	for _, f := range faults {
		dependencies := []string{Dependency(f)}
		if f.Kill != "" {
			dependencies = []string{WorkloadOf(f.Kill)}
		}
		if len(f.Reorder) > 0 {
			dependencies = f.Reorder
		}
		for _, dependency := range dependencies {
			all = append(all, Weakness{faultkind.Of(f.Kind()).Family, spelledOneWay(dependency)}.String())
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// spelledOneWay gives a built-in resource its plural, and leaves the group out of any.
func spelledOneWay(dependency string) string {
	resource, rest, isObject := strings.Cut(dependency, "/")
	id, err := builtin().Resolve(object.ID{Resource: resource})
	switch {
	case !isObject:
		return dependency
	case err != nil:
		id.Resource = resource
	}
	return object.ID{Resource: id.Resource, Name: rest}.String()
}

var builtin = sync.OnceValue(func() *object.Catalog { return object.NewCatalog(object.Builtin()) })

// Dependency names what a fault is in. That of a kill after a write is the object written. It is empty for a reorder.
func Dependency(f scenario.Fault) string {
	request := cmp.Or(f.Reject, f.Lose, f.Hold, f.Delay)
	watches := cmp.Or(f.Stale, f.Expire)
	if watches != nil {
		request = &scenario.Request{Resource: watches.Resource + watches.Mount}
	}
	if f.Kill != "" && f.From != nil && f.Until == nil {
		request = f.From.Response
	}
	if len(f.Reorder) > 0 {
		return ""
	}
	_, target, _ := strings.Cut(f.String(), " ")
	switch {
	case request != nil:
		target = path.Join(request.Resource, request.Namespace, request.Name)
	case f.Rotate != "":
		target = "secrets/" + target
	case f.Unreachable != "":
		target = object.Services.In(target).String()
	case f.DNSDown != "":
		return "DNS"
	case f.Rewind != "":
		return "the cluster"
	case f.Unserved != "":
		return target
	}
	resource, rest, _ := strings.Cut(target, "/")
	if request != nil || rest != "" {
		resource, _, _ = strings.Cut(resource, ".")
	}
	return path.Join(resource, rest)
}

// Families returns the families of the weaknesses, sorted and each once.
func Families(weaknesses []string) []faultkind.Family {
	var all []faultkind.Family
	for _, weakness := range weaknesses {
		all = append(all, ParseWeakness(weakness).Family)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
