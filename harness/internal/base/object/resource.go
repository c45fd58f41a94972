package object

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resource is a type of object with all its spellings.
type Resource struct {
	Group      string   `json:"group,omitempty"`
	Version    string   `json:"-"`
	Plural     string   `json:"plural"`
	Kind       string   `json:"kind,omitempty"`
	Aliases    []string `json:"aliases,omitempty"` // the singular and the short names
	Namespaced bool     `json:"-"`
}

// The resources that the harness itself deals with.
var (
	ConfigMaps      = Resource{"", "v1", "configmaps", "ConfigMap", []string{"cm"}, true}
	Secrets         = Resource{"", "v1", "secrets", "Secret", nil, true}
	Services        = Resource{"", "v1", "services", "Service", []string{"svc"}, true}
	ServiceAccounts = Resource{"", "v1", "serviceaccounts", "ServiceAccount", []string{"sa"}, true}
	Pods            = Resource{"", "v1", "pods", "Pod", []string{"po"}, true}
	Claims          = Resource{"", "v1", "persistentvolumeclaims", "PersistentVolumeClaim", []string{"pvc"}, true}
	Events          = Resource{"", "v1", "events", "Event", []string{"ev"}, true}
	Namespaces      = Resource{"", "v1", "namespaces", "Namespace", []string{"ns"}, false}
	Leases          = Resource{"coordination.k8s.io", "v1", "leases", "Lease", nil, true}
	CRDs            = Resource{"apiextensions.k8s.io", "v1", "customresourcedefinitions", "CustomResourceDefinition", []string{"crd", "crds"}, false}
	APIServices     = Resource{"apiregistration.k8s.io", "v1", "apiservices", "APIService", nil, false}

	ValidatingWebhooks = Resource{"admissionregistration.k8s.io", "v1", "validatingwebhookconfigurations", "ValidatingWebhookConfiguration", nil, false}
	MutatingWebhooks   = Resource{"admissionregistration.k8s.io", "v1", "mutatingwebhookconfigurations", "MutatingWebhookConfiguration", nil, false}

	core = []Resource{ConfigMaps, Secrets, Services, ServiceAccounts}
)

// Key is the resource as an ID has it.
func (r Resource) Key() string {
	return schema.GroupResource{Group: r.Group, Resource: r.Plural}.String()
}

// GVR is the resource as a dynamic client wants it.
func (r Resource) GVR() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.Plural}
}

// ID names one object of the resource.
func (r Resource) ID(namespace, name string) ID {
	return ID{Resource: r.Key(), Namespace: namespace, Name: name}
}

// Words returns the resource's names in lower case, without the group.
func (r Resource) Words() []string {
	words := append([]string{r.Plural}, r.Aliases...)
	if r.Kind != "" {
		words = append(words, strings.ToLower(r.Kind))
	}
	return words
}

// Spelled reports whether kubectl would take text for this resource: a name, optionally with a version and a group.
func (r Resource) Spelled(text string) bool {
	word, group, qualified := strings.Cut(strings.ToLower(text), ".")
	if !slices.Contains(r.Words(), word) {
		return false
	}
	return !qualified || group == r.Group || strings.TrimSuffix(group, ".") == strings.TrimSuffix(r.Version+"."+r.Group, ".")
}

// DefinedBy returns the resource of a CustomResourceDefinition.
func DefinedBy(crd *unstructured.Unstructured) Resource {
	r := Resource{
		Group: Text(crd, "spec", "group"), Plural: Text(crd, "spec", "names", "plural"), Kind: Text(crd, "spec", "names", "kind"),
		Namespaced: Text(crd, "spec", "scope") != "Cluster",
	}
	r.Aliases, _, _ = unstructured.NestedStringSlice(crd.Object, "spec", "names", "shortNames")
	singular := Text(crd, "spec", "names", "singular")
	if singular != "" {
		r.Aliases = append(r.Aliases, singular)
	}
	for _, version := range Items(crd, "spec", "versions") {
		if version.Object["served"] == true && (r.Version == "" || version.Object["storage"] == true) {
			r.Version = Text(version, "name")
		}
	}
	return r
}

// The keys of RBAC's resources.
const (
	Roles               = "roles.rbac.authorization.k8s.io"
	ClusterRoles        = "cluster" + Roles
	RoleBindings        = "rolebindings.rbac.authorization.k8s.io"
	ClusterRoleBindings = "cluster" + RoleBindings
)

// SentinelLabel marks the objects that Tardy makes for a moment, to see that the server has caught up.
const SentinelLabel = "tardy.invalid/sentinel"

// KeepsPods reports whether the resource is one by which users keep pods running: a Deployment, a StatefulSet or a DaemonSet.
func KeepsPods(resource string) bool {
	return slices.Contains([]string{"deployments.apps", "statefulsets.apps", "daemonsets.apps"}, resource)
}

// IsRoutine reports whether the resource is one that programs write all the time, and that says nothing of their result.
func IsRoutine(resource string) bool {
	plural, _, _ := strings.Cut(resource, ".")
	return plural == Events.Plural || resource == Leases.Key() || strings.HasSuffix(plural, "reviews")
}

// HoldsOthers reports whether the object is a namespace or a CRD. Others need it first, and go when it goes, so it is no part of a sample.
func HoldsOthers(o *Object) bool { return o.GetKind() == Namespaces.Kind || o.GetKind() == CRDs.Kind }
