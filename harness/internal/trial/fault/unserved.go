package fault

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/route"
)

// backendLimit bounds the wait for a user's backend, which may never answer as the aggregator wants.
const backendLimit = 30 * time.Second

// unserved takes an aggregated API's backend away, and lets the real aggregator find that out.
type unserved struct {
	*fault
	api        schema.GroupVersion
	apiService object.ID
	block      *route.Block
}

func newUnserved(f *fault) (effect, error) {
	group, version, _ := strings.Cut(f.spec.Unserved, "/")
	if group == "crd" {
		return newUnservedCRD(f, version)
	}
	u := &unserved{fault: f, api: schema.GroupVersion{Group: group, Version: version}, apiService: object.APIServices.ID("", version+"."+group)}
	f.subjects = []mention.Subject{{Label: "the API " + u.api.String(), Group: group}}
	service := u.register()
	u.block = &route.Block{Covers: func(id object.ID) bool { return id == service }}
	if f.spec.From == nil {
		f.turnOn()
		f.Router.Block(u.block)
	}
	return u, f.Router.Placeholder(service)
}

// register returns the Service behind the API, first adding an APIService to the setup if no manifest has one.
func (u *unserved) register() object.ID {
	for item := range u.Manifests.All() {
		references := manifest.References(item.Object)
		if item.GetName() == u.apiService.Name && len(references) > 0 {
			return references[0].Service
		}
	}
	service := object.Services.ID(cluster.SystemNamespace, fmt.Sprint("api-", u.number))
	u.Manifests[manifest.Setup] = append(u.Manifests[manifest.Setup], manifest.Item{
		At: u.World.Plan.At(u.path()), Object: &object.Object{Object: map[string]any{
			"apiVersion": object.APIServices.GVR().GroupVersion().String(), "kind": object.APIServices.Kind,
			"metadata": map[string]any{"name": u.apiService.Name},
			"spec": map[string]any{
				"group": u.api.Group, "version": u.api.Version, "groupPriorityMinimum": int64(100), "versionPriority": int64(100),
				"service": map[string]any{"namespace": service.Namespace, "name": service.Name},
			},
		}},
	})
	return service
}

func (u *unserved) begin(ctx context.Context) (string, error) {
	u.learnKinds(ctx)
	u.Router.Block(u.block)
	var err error
	if u.World.Mirror.Get(u.apiService) != nil {
		err = u.World.Client.AwaitAPI(ctx, u.api, false)
	}
	return u.api.String() + " is registered and not served", err
}

func (u *unserved) end(ctx context.Context) (string, error) {
	u.Router.Unblock(u.block)
	if !u.Router.Backed(ctx, u.World.Mirror.Get(u.apiService)) {
		return u.api.String() + " is no longer kept from being served, but its backend is not up", nil
	}
	limited, cancel := u.World.Meter.Limit(ctx, u.World.Plan.Scale(backendLimit))
	defer cancel()
	err := u.World.Client.AwaitAPI(limited, u.api, true)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return fmt.Sprintf("%s has its backend again, but is still not served: %v", u.api, err), nil
	}
	return u.api.String() + " is served", err
}

// learnKinds lets a message name the API by one of its kinds, as far as discovery or the manifests tell them.
func (u *unserved) learnKinds(ctx context.Context) {
	resources, _, _ := u.World.Client.Resources(ctx) // without them only the group's name counts
	for item := range u.Manifests.All() {
		resources = append(resources, object.Resource{Group: item.GroupVersionKind().Group, Kind: item.GetKind(), Plural: strings.ToLower(item.GetKind()) + "s"})
	}
	for _, r := range slices.DeleteFunc(resources, func(r object.Resource) bool { return r.Group != u.api.Group }) {
		u.subjects = append(u.subjects, mention.Subject{Label: r.Key(), Resource: &r})
	}
}

func (u *unserved) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	on := u.on.Load() && u.World.Mirror.Get(u.apiService) != nil
	response, err := next(r)
	if !on || err != nil {
		return response, err
	}
	group, version, _ := r.API()
	m := miss{outcome: strconv.Itoa(response.Code()), subjects: []mention.Subject{{Label: "the API " + u.api.String(), Group: u.api.Group}}}
	failed := response.Code() >= http.StatusBadRequest
	switch {
	case response.Code() == http.StatusServiceUnavailable && group == u.api.Group && version == u.api.Version:
		m.byName = r.Object.Resource != ""
		if m.byName {
			resource := u.World.Mirror.Catalog.Get(r.Object.Resource)
			resource.Kind = strings.TrimSuffix(resource.Plural, "s")
			m.subjects = append(m.subjects, mention.Subject{Label: resource.Key(), Resource: &resource})
		}
	case failed && (mention.Message{Text: response.Message()}).Names(m.subjects...):
		m.outcome += " " + response.Message()
	case !failed && group == "" && isDiscovery(r, u.api.Group) && strings.Contains(response.HTTP.Header.Get("Content-Type"), "apidiscovery"):
		m.outcome = u.api.String() + " is stale"
	default:
		return response, nil
	}
	u.missed(r, m)
	return response, nil
}
