package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	admissionclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness/internal/base/object"
)

const fieldManager = "tardy"

// Client is the harness's access to the API server. It has typed clients for a few groups only, since the whole
// clientset takes minutes to compile.
type Client struct {
	Core           *coreclient.CoreV1Client
	RBAC           *rbacclient.RbacV1Client
	Admission      *admissionclient.AdmissionregistrationV1Client
	Authentication *authenticationclient.AuthenticationV1Client
	Authorization  *authorizationclient.AuthorizationV1Client
	Discovery      *discovery.DiscoveryClient

	Config  *rest.Config
	Dynamic dynamic.Interface
	HTTP    *http.Client
}

// NewClient returns a client with no rate limit.
func NewClient(config *rest.Config) (*Client, error) {
	config.QPS = -1
	config.UserAgent = fieldManager
	config.WarningHandler = rest.NoWarnings{}
	config.DisableCompression = true
	c := &Client{Config: config}
	var err error
	c.HTTP, err = rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	var problems [7]error
	c.Core, problems[0] = coreclient.NewForConfigAndClient(config, c.HTTP)
	c.RBAC, problems[1] = rbacclient.NewForConfigAndClient(config, c.HTTP)
	c.Admission, problems[2] = admissionclient.NewForConfigAndClient(config, c.HTTP)
	c.Authentication, problems[3] = authenticationclient.NewForConfigAndClient(config, c.HTTP)
	c.Authorization, problems[4] = authorizationclient.NewForConfigAndClient(config, c.HTTP)
	c.Discovery, problems[5] = discovery.NewDiscoveryClientForConfigAndClient(config, c.HTTP)
	c.Dynamic, problems[6] = dynamic.NewForConfigAndClient(config, c.HTTP)
	return c, cmp.Or(problems[:]...)
}

// For returns the client of a resource in a namespace, which is ignored for a cluster-scoped one.
func (c *Client) For(r object.Resource, namespace string) dynamic.ResourceInterface {
	if !r.Namespaced {
		namespace = ""
	}
	return c.Dynamic.Resource(r.GVR()).Namespace(namespace)
}

// Apply creates or updates the object by server-side apply.
func (c *Client) Apply(ctx context.Context, r object.Resource, o *object.Object) (*object.Object, error) {
	r.Version = o.GroupVersionKind().Version
	data, err := o.MarshalJSON()
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{FieldManager: fieldManager, Force: new(true), FieldValidation: metav1.FieldValidationStrict}
	return c.For(r, o.GetNamespace()).Patch(ctx, o.GetName(), types.ApplyPatchType, data, options)
}

// Merge sends a JSON merge patch.
func (c *Client) Merge(ctx context.Context, r object.Resource, id object.ID, fields map[string]any, subresource ...string) error {
	data, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	_, err = c.For(r, id.Namespace).Patch(ctx, id.Name, types.MergePatchType, data, metav1.PatchOptions{FieldManager: fieldManager}, subresource...)
	return err
}

// MergeAs adds the fields to an object that exists, by a server-side apply of that field manager.
func (c *Client) MergeAs(ctx context.Context, manager string, r object.Resource, id object.ID, fields map[string]any, subresource ...string) error {
	client := c.For(r, id.Namespace)
	present, err := client.Get(ctx, id.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	data, err := json.Marshal(fields) // a deep copy would refuse the types of number that YAML gives
	if err != nil {
		return err
	}
	o := &object.Object{}
	_ = json.Unmarshal(data, &o.Object) // it has just been written
	o.SetGroupVersionKind(present.GroupVersionKind())
	o.SetName(id.Name)
	o.SetUID(present.GetUID()) // or else the apply would make again what has just been deleted
	_, err = client.Apply(ctx, id.Name, o, metav1.ApplyOptions{FieldManager: manager, Force: true}, subresource...)
	return err
}

// Nudge changes an annotation, which makes the controllers that have backed off from the object look at it at once.
func (c *Client) Nudge(ctx context.Context, r object.Resource, name string) error {
	return c.NudgeIn(ctx, r, "", name)
}

// NudgeIn is Nudge for an object in a namespace.
func (c *Client) NudgeIn(ctx context.Context, r object.Resource, namespace, name string) error {
	annotations := map[string]string{"tardy.nudged": time.Now().Format(time.RFC3339Nano)}
	return IgnoreMissing(c.Merge(ctx, r, r.ID(namespace, name), map[string]any{"metadata": map[string]any{"annotations": annotations}}))
}

// IgnoreMissing drops the error that says an object is not there.
func IgnoreMissing(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Resources returns what discovery lists, preferred versions only, and the APIs that it lists as unavailable.
func (c *Client) Resources(ctx context.Context) (resources []object.Resource, unavailable []schema.GroupVersion, err error) {
	all, unavailable, err := c.AllVersions(ctx)
	return Preferred(all), unavailable, err
}

// Preferred keeps the first version of each resource.
func Preferred(all []object.Resource) (resources []object.Resource) {
	seen := map[string]bool{}
	for _, r := range all {
		if !seen[r.Key()] {
			seen[r.Key()] = true
			resources = append(resources, r)
		}
	}
	return resources
}

// AllVersions is Resources with each version that is served, in the server's order of preference.
func (c *Client) AllVersions(ctx context.Context) (resources []object.Resource, unavailable []schema.GroupVersion, err error) {
	groups, lists, err := c.Discovery.ServerGroupsAndResourcesWithContext(ctx)
	var partial *discovery.ErrGroupDiscoveryFailed
	if errors.As(err, &partial) {
		for api := range partial.Groups {
			unavailable = append(unavailable, api)
		}
	} else if err != nil {
		return nil, nil, fmt.Errorf("reading discovery: %w", err)
	}
	// client-go returns the lists in a random order, and only the groups in the server's.
	rank := map[string]int{}
	for _, group := range groups {
		for _, version := range group.Versions {
			rank[version.GroupVersion] = len(rank)
		}
	}
	slices.SortFunc(lists, func(a, b *metav1.APIResourceList) int { return rank[a.GroupVersion] - rank[b.GroupVersion] })
	for _, list := range lists {
		api, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, listed := range list.APIResources {
			r := object.Resource{
				Group: api.Group, Version: api.Version, Plural: listed.Name, Kind: listed.Kind,
				Aliases: listed.ShortNames, Namespaced: listed.Namespaced,
			}
			if listed.SingularName != "" && listed.SingularName != strings.ToLower(r.Kind) {
				r.Aliases = append(r.Aliases, listed.SingularName)
			}
			if !strings.Contains(r.Plural, "/") {
				resources = append(resources, r)
			}
		}
	}
	// The core group has first call on a spelling, as it has in kubectl.
	slices.SortStableFunc(resources, func(a, b object.Resource) int { return min(1, len(a.Group)) - min(1, len(b.Group)) })
	return resources, unavailable, nil
}

// Has reports whether the server has an object of that name.
func (c *Client) Has(ctx context.Context, r object.Resource, o *object.Object) bool {
	_, err := c.For(r, o.GetNamespace()).Get(ctx, o.GetName(), metav1.GetOptions{})
	return err == nil
}

// PingPath is the path that Ping asks for.
const PingPath = "/livez/ping"

// Ping asks the API server for a sign of life, once.
func (c *Client) Ping(ctx context.Context) error {
	return c.Discovery.RESTClient().Get().AbsPath(PingPath).MaxRetries(0).Do(ctx).Error()
}
