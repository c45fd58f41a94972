package route

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/pki"
)

func hostsOf(service object.ID) []string {
	short := service.Name + "." + service.Namespace
	return []string{short + ".svc", short + ".svc.cluster.local", short}
}

func (r *Router) authority(secret object.ID, renew bool) *pki.Pair {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.authorities[secret] == nil || renew {
		r.authorities[secret] = pki.NewCA(secret.Name + "-ca")
	}
	return r.authorities[secret]
}

// issue returns the Secret's new data. The certificate is for the Services that use it and the hosts that it had.
func (r *Router) issue(secret object.ID, newCA bool) map[string][]byte {
	var hosts []string
	for service, b := range r.backends {
		if b.secret == secret {
			hosts = append(hosts, hostsOf(service)...)
		}
	}
	if old := pki.Leaf(object.Files(r.world.Mirror.Get(secret))[corev1.TLSCertKey]); old != nil {
		hosts = append(hosts, old.DNSNames...)
		for _, ip := range old.IPAddresses {
			hosts = append(hosts, ip.String())
		}
	}
	slices.Sort(hosts)
	ca := r.authority(secret, newCA)
	pair := ca.Issue(append(slices.Compact(hosts), "localhost", "127.0.0.1")...)
	r.world.Trace.Secrets.Add(pair.Key)
	return map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key, "ca.crt": ca.Cert}
}

// Rotate puts a new certificate into the Secret, and returns once mounts and caBundles have it.
// Only a CA that the harness made can sign again, so any other Secret gets a new CA with its first rotation.
func (r *Router) Rotate(ctx context.Context, id object.ID, newCA bool) error {
	secrets, data := r.world.Client.Core.Secrets(id.Namespace), r.issue(id, newCA)
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		secret, err := secrets.Get(ctx, id.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			_, err = secrets.Create(ctx, &corev1.Secret{ObjectMeta: meta(id), Type: corev1.SecretTypeTLS, Data: data}, metav1.CreateOptions{})
			return err
		} else if err != nil {
			return err
		}
		for key, value := range secret.Data {
			if data[key] == nil {
				data[key] = value
			}
		}
		secret.Data = data
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
		return err
	})
	if err != nil {
		return fmt.Errorf("rotating %s: %w", id, err)
	}
	return r.Reconcile(ctx)
}
