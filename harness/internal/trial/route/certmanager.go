package route

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// certificateGroup is the API by which charts ask cert-manager for their webhooks' certificates.
const certificateGroup = "cert-manager.io"

// certificate is one of its Certificates.
type certificate struct {
	// name is NAMESPACE/NAME, as annotations refer to it.
	name  string
	hosts []string
}

// standIn replaces cert-manager's objects by the Secrets that they would lead to, if pods run and the manifests do not
// bring cert-manager itself.
func (r *Router) standIn(manifests manifest.Set) error {
	_, isInstalled := r.world.Mirror.Catalog.ByKind(schema.GroupKind{Group: certificateGroup, Kind: "Certificate"})
	if r.pods == nil || isInstalled {
		return nil
	}
	var kept []manifest.Item
	var replaced []string
	for _, item := range manifests[manifest.Setup] {
		if item.GroupVersionKind().Group != certificateGroup {
			kept = append(kept, item)
			continue
		}
		replaced = append(replaced, item.GetKind()+" "+item.GetName())
		if item.GetKind() != "Certificate" {
			continue
		}
		var err error
		item.Object, err = r.secretFor(item.Object)
		if err != nil {
			return item.At.Errorf("%v", err)
		}
		kept = append(kept, item)
	}
	if len(replaced) > 0 {
		r.world.Trace.Notef("the setup has no cert-manager, so Tardy issues the certificates and fills in the caBundles in the place of %s", strings.Join(replaced, ", "))
	}
	manifests[manifest.Setup] = kept
	return nil
}

func (r *Router) secretFor(written *object.Object) (*object.Object, error) {
	namespace := cmp.Or(written.GetNamespace(), metav1.NamespaceDefault)
	id := object.Secrets.ID(namespace, object.Text(written, "spec", "secretName"))
	names, _, _ := unstructured.NestedStringSlice(written.Object, "spec", "dnsNames")
	addresses, _, _ := unstructured.NestedStringSlice(written.Object, "spec", "ipAddresses")
	r.certificates[id] = certificate{name: namespace + "/" + written.GetName(), hosts: slices.Concat(names, addresses)}
	data := r.issue(id, false)
	isCA, _, _ := unstructured.NestedBool(written.Object, "spec", "isCA")
	if isCA {
		data = r.dataOf(r.authority(id, false), r.authority(id, false))
	}
	return object.Secrets.From(&corev1.Secret{ObjectMeta: meta(id), Type: corev1.SecretTypeTLS, Data: data})
}

// injectedFrom returns the Secret whose CA the object asks for, if Tardy issues that.
func (r *Router) injectedFrom(o *object.Object) object.ID {
	annotations := o.GetAnnotations()
	for secret, c := range r.certificates {
		if annotations[certificateGroup+"/inject-ca-from"] == c.name || annotations[certificateGroup+"/inject-ca-from-secret"] == secret.Namespace+"/"+secret.Name {
			return secret
		}
	}
	return object.ID{}
}

// Issues reports whether Tardy issues the certificate in the Secret in cert-manager's place. It returns the Services
// that the API server calls and that the certificate is for.
func (r *Router) Issues(secret object.ID) (services []object.ID, isIssued bool) {
	c, isIssued := r.certificates[secret]
	for _, reference := range r.references() {
		if slices.Contains(c.hosts, hostsOf(reference.Service)[0]) && !slices.Contains(services, reference.Service) {
			services = append(services, reference.Service)
		}
	}
	return services, isIssued
}
