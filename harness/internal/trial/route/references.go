package route

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// referrers yields each object that tells the API server to call a webhook or an aggregated API.
func (r *Router) referrers(yield func(object.Resource, *object.Object) bool) {
	for _, resource := range manifest.Referrers {
		for _, o := range r.world.Mirror.List(resource.ID("", "")) {
			if len(manifest.References(o)) > 0 && !yield(resource, o) {
				return
			}
		}
	}
}

// references returns all the places where the cluster is told to make such a call.
func (r *Router) references() (all []manifest.Reference) {
	for _, o := range r.referrers {
		all = append(all, manifest.References(o)...)
	}
	return all
}

// Named returns the webhooks and aggregated APIs that have the name, or whose object has.
func (r *Router) Named(name string) (named []manifest.Reference) {
	for _, o := range r.referrers {
		named = append(named, manifest.Named(o, name)...)
	}
	return named
}

// Behind returns the webhooks and aggregated APIs that lead to the Service.
func (r *Router) Behind(service object.ID) []manifest.Reference {
	return slices.DeleteFunc(r.references(), func(reference manifest.Reference) bool { return reference.Service != service })
}
