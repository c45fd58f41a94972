package cluster

import (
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
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness/internal/object"
)

const fieldManager = "tardy"

// Client is the harness's access to the API server.
type Client struct {
	*kubernetes.Clientset
	Config  *rest.Config
	Dynamic dynamic.Interface
	HTTP    *http.Client
}

// NewClient returns a client with no rate limit.
func NewClient(config *rest.Config) (*Client, error) {
	config.QPS, config.UserAgent, config.WarningHandler, config.DisableCompression = -1, fieldManager, rest.NoWarnings{}, true
	c := &Client{Config: config}
	var err error
	if c.HTTP, err = rest.HTTPClientFor(config); err != nil {
		return nil, err
	}
	if c.Clientset, err = kubernetes.NewForConfigAndClient(config, c.HTTP); err != nil {
		return nil, err
	}
	c.Dynamic, err = dynamic.NewForConfigAndClient(config, c.HTTP)
	return c, err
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
	_, lists, err := c.ServerGroupsAndResourcesWithContext(ctx)
	var partial *discovery.ErrGroupDiscoveryFailed
	if errors.As(err, &partial) {
		for api := range partial.Groups {
			unavailable = append(unavailable, api)
		}
	} else if err != nil {
		return nil, nil, fmt.Errorf("reading discovery: %w", err)
	}
	seen := map[string]bool{}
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
			if !seen[r.Key()] && !strings.Contains(r.Plural, "/") {
				seen[r.Key()], resources = true, append(resources, r)
			}
		}
	}
	// The core group has first call on a spelling, as it has in kubectl.
	slices.SortStableFunc(resources, func(a, b object.Resource) int { return min(1, len(a.Group)) - min(1, len(b.Group)) })
	return resources, unavailable, nil
}
