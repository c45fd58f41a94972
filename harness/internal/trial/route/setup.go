package route

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// Complete returns the setup with the Secrets that the harness issues and the Services that no manifest has, and
// without cert-manager's objects if the harness does that job. They are ordinary setup objects, so they can be late.
func (r *Router) Complete(manifests manifest.Set) ([]manifest.Item, error) {
	var added []manifest.Item
	problems := []error{r.standIn(manifests)}
	add := func(o *object.Object, err error) {
		added = append(added, manifest.Item{Object: o, At: r.world.Plan.At("operators")})
		problems = append(problems, err)
	}
	issued := map[object.ID]bool{}
	for _, service := range slices.SortedFunc(maps.Keys(r.backends), func(a, b object.ID) int { return cmp.Compare(a.String(), b.String()) }) {
		ports := missingPorts(manifests, service)
		if len(ports) > 0 {
			add(object.Services.From(&corev1.Service{ObjectMeta: meta(service), Spec: corev1.ServiceSpec{Ports: ports}}))
		}
		secret := r.backends[service].secret
		if secret.Name != "" && !issued[secret] && r.backends[service].operator != "" {
			issued[secret] = true
			add(object.Secrets.From(&corev1.Secret{ObjectMeta: meta(secret), Type: corev1.SecretTypeTLS, Data: r.issue(secret, false)}))
		}
	}
	var skipped []string
	setup := slices.DeleteFunc(slices.Clone(manifests[manifest.Setup]), func(item manifest.Item) bool {
		if len(issued) > 0 && item.GroupVersionKind().Group == certificateGroup {
			skipped = append(skipped, item.GetKind()+" "+item.GetName())
			return true
		}
		return item.GetKind() == object.Secrets.Kind && issued[object.Secrets.ID(item.GetNamespace(), item.GetName())]
	})
	if len(skipped) > 0 {
		r.world.Trace.Notef("Tardy issues the serving certificate, so it skips cert-manager's %s", strings.Join(skipped, ", "))
	}
	return append(setup, added...), errors.Join(problems...)
}

func meta(id object.ID) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: id.Namespace, Name: id.Name}
}

// missingPorts returns the ports at which the manifests call the Service, unless they also define it.
func missingPorts(manifests manifest.Set, service object.ID) []corev1.ServicePort {
	var ports []corev1.ServicePort
	for item := range manifests.All() {
		if item.GetKind() == object.Services.Kind && object.Services.ID(cmp.Or(item.GetNamespace(), "default"), item.GetName()) == service {
			return nil
		}
		for _, reference := range manifest.References(item.Object) {
			port := corev1.ServicePort{Name: fmt.Sprint("https-", reference.Port), Port: int32(reference.Port)}
			if reference.Service == service && !slices.Contains(ports, port) {
				ports = append(ports, port)
			}
		}
	}
	return ports
}
