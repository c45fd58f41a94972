package route

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/pki"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func hostsOf(service object.ID) []string {
	short := service.Name + "." + service.Namespace
	return []string{short + ".svc", short + ".svc." + Domain, short}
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
// A Secret that holds a CA, with its key, gets a new CA.
func (r *Router) issue(secret object.ID, newCA bool) map[string][]byte {
	files := object.Files(r.world.Mirror.Get(secret))
	old := pki.Leaf(files[corev1.TLSCertKey])
	if old != nil && (old.IsCA || old.Equal(pki.Leaf(files[caKey]))) {
		renewed := pki.RenewCA(old)
		return r.dataOf(renewed, renewed)
	}
	hosts := slices.Clone(r.certificates[secret].hosts)
	for service, b := range r.backends {
		if b.secret == secret {
			hosts = append(hosts, hostsOf(service)...)
		}
	}
	if old != nil {
		hosts = append(hosts, pki.HostsOf(old)...)
	}
	slices.Sort(hosts)
	ca := r.authority(cmp.Or(r.certificates[secret].signer, secret), newCA)
	var expiry time.Time
	if r.lifetimes[secret] > 0 {
		expiry = r.world.Clock.Wall().Add(r.lifetimes[secret])
	}
	pair := ca.IssueUntil(expiry, append(slices.Compact(hosts), "localhost", "127.0.0.1")...)
	return r.dataOf(pair, ca)
}

const caKey = "ca.crt"

func (r *Router) dataOf(pair, ca *pki.Pair) map[string][]byte {
	r.world.Trace.Secrets.Add(pair.Key)
	return map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key, caKey: ca.Cert}
}

// KeepRenewing renews each certificate that has a lifetime after two thirds of that, as cert-manager would.
func (r *Router) KeepRenewing() {
	for secret, lifetime := range r.lifetimes {
		r.world.Go(func(ctx context.Context) error {
			for r.world.Sleep(ctx, lifetime*2/3) == nil {
				if r.world.Mirror.Get(secret) == nil {
					continue // a fault keeps it away
				}
				r.world.Record(trace.Event{Type: trace.Wait, Message: fmt.Sprintf("the certificate in %s is renewed, since it lasts only %s", secret, lifetime)})
				err := r.Rotate(ctx, secret, false)
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
}
