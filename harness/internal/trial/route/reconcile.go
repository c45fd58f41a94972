package route

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// keepUp reconciles after each change to a Service or to what points at one.
func (r *Router) keepUp(ctx context.Context) error {
	changes := r.world.Changes(append([]object.Resource{object.Services}, manifest.Referrers...)...)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-changes:
		}
		err := r.Reconcile(ctx)
		if err != nil {
			return err
		}
	}
}

// hurryAggregator makes it look again at a backend that is back, since it backs off for up to 30 s from one that was away.
func (r *Router) hurryAggregator(ctx context.Context) error {
	unavailable := func() []*object.Object {
		return slices.DeleteFunc(r.world.Mirror.List(object.APIServices.ID("", "")), func(api *object.Object) bool { return object.Is(api, "Available") })
	}
	changes := r.world.Changes(object.APIServices)
	for r.world.Nap(ctx, r.world.Plan.Scale(100*time.Millisecond)) == nil {
		for _, api := range unavailable() {
			if r.Backed(ctx, api) {
				_ = r.world.Client.Nudge(ctx, object.APIServices, api.GetName()) // the next round tries again
			}
		}
		if len(unavailable()) == 0 {
			select {
			case <-changes:
			case <-ctx.Done():
			}
		}
	}
	return nil
}

// Backed reports whether the APIService's Service exists and has a backend that listens and is not blocked.
func (r *Router) Backed(ctx context.Context, apiService *object.Object) bool {
	for _, reference := range manifest.References(apiService) {
		if r.world.Mirror.Get(reference.Service) != nil && !r.blocked(reference.Service) {
			_, err := r.Certificate(ctx, reference.Service)
			return err == nil
		}
	}
	return false
}

// AwaitServing returns once the operator listens for each of its Services, and the APIs behind them are served.
// The operator "" stands for the harness's own placeholders.
func (r *Router) AwaitServing(ctx context.Context, operator string) error {
	for service, b := range r.backends {
		if b.operator != operator {
			continue
		}
		err := r.awaitListening(ctx, service)
		for _, api := range r.world.Mirror.List(object.APIServices.ID("", "")) {
			references := manifest.References(api)
			if err == nil && len(references) > 0 && references[0].Service == service && r.Backed(ctx, api) {
				err = r.world.Client.AwaitAPI(ctx, schema.GroupVersion{Group: object.Text(api, "spec", "group"), Version: object.Text(api, "spec", "version")}, true)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Router) awaitListening(ctx context.Context, service object.ID) error {
	probe := func() error {
		_, err := r.Certificate(ctx, service)
		return err
	}
	pace := r.Pace(service)
	if pace > 0 {
		return poll.Every(ctx, r.world.Plan.Scale(pace), probe)
	}
	return poll.Until(ctx, probe)
}

// Reconcile fills in the caBundle of whatever points at a Service whose certificate the harness issues, and gives an
// aggregated API's Service the endpoints without which it counts as unavailable.
func (r *Router) Reconcile(ctx context.Context) error {
	r.reconciling.Lock()
	defer r.reconciling.Unlock()
	// What one try has written needs its barrier too, though the next finds it up to date.
	changed := map[string][]string{} // names by kind
	err := r.reconcileAll(ctx, changed)
	for apierrors.IsConflict(err) {
		err = r.reconcileAll(ctx, changed)
	}
	if cluster.IgnoreMissing(err) != nil {
		return fmt.Errorf("filling in caBundles and endpoints: %w", err)
	}
	for _, resource := range []object.Resource{object.MutatingWebhooks, object.ValidatingWebhooks} {
		err = r.world.Client.AwaitWebhookUpdates(ctx, resource, changed[resource.Kind])
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Router) reconcileAll(ctx context.Context, changed map[string][]string) error {
	err := r.world.Sync(ctx)
	if err != nil || len(r.backends)+len(r.certificates) == 0 {
		return err
	}
	var problems []error
	for service, b := range r.backends {
		if b.relay != 0 {
			problems = append(problems, r.addEndpoints(ctx, service))
		}
	}
	for resource, o := range r.referrers {
		problems = append(problems, r.reconcile(ctx, resource, o, changed))
	}
	return errors.Join(problems...)
}

func (r *Router) reconcile(ctx context.Context, resource object.Resource, o *object.Object, changed map[string][]string) error {
	before := o
	o = o.DeepCopy()
	for _, reference := range manifest.References(o) {
		b := r.backends[reference.Service]
		secret := r.injectedFrom(o)
		if b != nil && b.secret.Name != "" {
			secret = b.secret
		}
		if b != nil && resource.Kind == object.APIServices.Kind {
			err := r.addEndpoints(ctx, reference.Service)
			if err != nil {
				return err
			}
		}
		if secret.Name != "" && reference.Config.Object["insecureSkipTLSVerify"] != true {
			bundle := base64.StdEncoding.EncodeToString(r.authority(secret, false).Cert)
			reference.Config.Object["caBundle"] = bundle
		}
	}
	o, _ = r.world.Omissions.Trim(resource.ID("", o.GetName()), o) // the fault reconciles again when it ends
	if reflect.DeepEqual(o, before) {
		return nil
	}
	changed[resource.Kind] = append(changed[resource.Kind], o.GetName())
	_, err := r.world.Client.For(resource, "").Update(ctx, o, metav1.UpdateOptions{FieldManager: "tardy-ca"})
	return err
}

var (
	endpoints      = object.Resource{Version: "v1", Plural: "endpoints", Kind: "Endpoints", Namespaced: true}
	endpointSlices = object.Resource{Group: "discovery.k8s.io", Version: "v1", Plural: "endpointslices", Kind: "EndpointSlice", Namespaced: true}
)

// addEndpoints writes both forms, since servers before 1.34 read Endpoints and later ones EndpointSlices.
func (r *Router) addEndpoints(ctx context.Context, id object.ID) error {
	service := r.world.Mirror.Get(id)
	sliceID := endpointSlices.ID(id.Namespace, id.Name+"-tardy")
	hasSelector := object.Part(service, "spec", "selector") != nil
	if service == nil || r.world.Mirror.Get(sliceID) != nil && !hasSelector {
		return nil
	}
	// With a selector the controller manager would empty the Endpoints, for no pod backs this Service.
	err := r.world.Client.Merge(ctx, object.Services, id, map[string]any{"spec": map[string]any{"selector": nil}})
	if err != nil {
		return err
	}
	host := cluster.PlaceholderIP
	number := int32(443)
	if r.world.Plan.Can(capability.RealNodes) {
		host = r.world.Access.Nodes.Host()
		number = r.backends[id].relay
	}
	subset := corev1.EndpointSubset{Addresses: []corev1.EndpointAddress{{IP: host}}} //nolint:staticcheck // for older servers
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta: meta(sliceID), AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints: []discoveryv1.Endpoint{{Addresses: []string{host}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}}},
	}
	slice.Labels = map[string]string{discoveryv1.LabelServiceName: id.Name, discoveryv1.LabelManagedBy: "tardy"}
	for _, port := range object.Items(service, "spec", "ports") {
		name := object.Text(port, "name")
		subset.Ports = append(subset.Ports, corev1.EndpointPort{Name: name, Port: number, Protocol: corev1.ProtocolTCP})
		slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &name, Port: &number})
	}
	older, olderErr := endpoints.From(&corev1.Endpoints{ObjectMeta: meta(id), Subsets: []corev1.EndpointSubset{subset}}) //nolint:staticcheck // as above
	newer, newerErr := endpointSlices.From(slice)
	err = errors.Join(olderErr, newerErr)
	if err != nil {
		return err
	}
	_, olderErr = r.world.Client.Apply(ctx, endpoints, older)
	_, newerErr = r.world.Client.Apply(ctx, endpointSlices, newer)
	err = errors.Join(olderErr, newerErr)
	if !apierrors.IsForbidden(err) { // as in a namespace that is being deleted
		return err
	}
	return nil
}
