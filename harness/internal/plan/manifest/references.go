package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// Referrers are the resources whose objects tell the API server to call a Service.
var Referrers = []object.Resource{object.ValidatingWebhooks, object.MutatingWebhooks, object.APIServices, object.CRDs}

// Reference is one place where an object tells the API server whom to call.
type Reference struct {
	// Name is the webhook's, or else the object's.
	Name string
	// Service is empty for a webhook that is called by URL.
	Service object.ID
	Port    int64
	// Config is the part of the object that has service and caBundle.
	Config *object.Object
	// Bundle is the place of its caBundle in the object.
	Bundle object.Pointer
	// webhook is nil unless it is an admission webhook.
	webhook *object.Object
}

// References returns the references in an object of any kind.
func References(o *object.Object) []Reference {
	var references []Reference
	add := func(name string, config *object.Object, path string) {
		if config == nil {
			return
		}
		reference := Reference{Name: name, Config: config, Bundle: object.Pointer(path + "/caBundle")}
		service := object.Part(config, "service")
		if service != nil {
			port, _, _ := unstructured.NestedInt64(service.Object, "port")
			reference.Service = object.Services.ID(object.Text(service, "namespace"), object.Text(service, "name"))
			reference.Port = cmp.Or(port, 443)
		}
		references = append(references, reference)
	}
	switch {
	case o == nil:
	case o.GetKind() == object.APIServices.Kind && object.Part(o, "spec", "service") != nil:
		add(o.GetName(), object.Part(o, "spec"), "/spec")
	case o.GetKind() == object.CRDs.Kind:
		add(o.GetName(), object.Part(o, "spec", "conversion", "webhook", "clientConfig"), "/spec/conversion/webhook/clientConfig")
	case o.GetKind() == object.ValidatingWebhooks.Kind, o.GetKind() == object.MutatingWebhooks.Kind:
		for i, webhook := range object.Items(o, "webhooks") {
			config := object.Part(webhook, "clientConfig")
			if config != nil {
				add(object.Text(webhook, "name"), config, fmt.Sprintf("/webhooks/%d/clientConfig", i))
				references[len(references)-1].webhook = webhook
			}
		}
	}
	return references
}

// Named returns the object's references that have the name, or all of them if the object has.
func Named(o *object.Object, name string) []Reference {
	return slices.DeleteFunc(References(o), func(r Reference) bool { return r.Name != name && o.GetName() != name })
}

// Admits reports whether a rule of an admission webhook covers a write, by RBAC's verb. It leaves the selectors aside.
func (r Reference) Admits(verb, resource, subresource string) bool {
	plural, group, _ := strings.Cut(resource, ".")
	operation := cmp.Or(map[string]string{"patch": "UPDATE", "deletecollection": "DELETE"}[verb], strings.ToUpper(verb))
	return slices.ContainsFunc(object.Items(r.webhook, "rules"), func(rule *object.Object) bool {
		lists := func(field string, wanted ...string) bool {
			listed, _, _ := unstructured.NestedStringSlice(rule.Object, field)
			return slices.ContainsFunc(listed, func(item string) bool { return slices.Contains(wanted, item) })
		}
		names := []string{plural + "/" + subresource, "*/" + subresource, plural + "/*", "*/*"}
		if subresource == "" {
			names[0], names[1] = plural, "*"
		}
		// A patch that is an apply may create the object.
		mayCreate := verb == "patch" && subresource == "" && lists("operations", "CREATE")
		return lists("apiGroups", group, "*") && lists("resources", names...) && (mayCreate || lists("operations", operation, "*"))
	})
}

// FailsOpen reports whether a write goes through when the webhook cannot be reached.
func (r Reference) FailsOpen() bool { return object.Text(r.webhook, "failurePolicy") == "Ignore" }
