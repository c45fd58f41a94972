package route

import (
	"cmp"
	"slices"
	"strings"
	"time"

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
	// signer is the Secret of its issuer's CA, unless that is a self-signed one.
	signer object.ID
}

// standIn replaces cert-manager's objects by the Secrets that they would lead to, if pods run and the manifests do not
// bring cert-manager itself.
func (r *Router) standIn(manifests manifest.Set) error {
	_, isInstalled := r.world.Mirror.Catalog.ByKind(schema.GroupKind{Group: certificateGroup, Kind: "Certificate"})
	if r.pods == nil || isInstalled {
		return nil
	}
	r.reconciling.Lock()
	defer r.reconciling.Unlock()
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
		item.Object, err = r.secretFor(item.Object, signerOf(item.Object, manifests[manifest.Setup]))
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

// signerOf returns the Secret from which a Certificate's Issuer takes its CA, or zero.
func signerOf(certificate *object.Object, setup []manifest.Item) object.ID {
	for _, item := range setup {
		isIssuer := item.GetKind() == "Issuer" && item.GetNamespace() == certificate.GetNamespace() && item.GetName() == object.Text(certificate, "spec", "issuerRef", "name")
		secret := object.Text(item.Object, "spec", "ca", "secretName")
		if isIssuer && secret != "" {
			return object.Secrets.ID(cmp.Or(item.GetNamespace(), metav1.NamespaceDefault), secret)
		}
	}
	return object.ID{}
}

func (r *Router) secretFor(written *object.Object, signer object.ID) (*object.Object, error) {
	namespace := cmp.Or(written.GetNamespace(), metav1.NamespaceDefault)
	id := object.Secrets.ID(namespace, object.Text(written, "spec", "secretName"))
	names, _, _ := unstructured.NestedStringSlice(written.Object, "spec", "dnsNames")
	addresses, _, _ := unstructured.NestedStringSlice(written.Object, "spec", "ipAddresses")
	r.certificates[id] = certificate{name: namespace + "/" + written.GetName(), hosts: slices.Concat(names, addresses), signer: signer}
	isCA, _, _ := unstructured.NestedBool(written.Object, "spec", "isCA")
	lifetime, _ := time.ParseDuration(object.Text(written, "spec", "duration")) // without one it outlasts any trial
	if lifetime > 0 && !isCA {
		r.lifetimes[id] = lifetime
	}
	data := r.issue(id, false)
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
