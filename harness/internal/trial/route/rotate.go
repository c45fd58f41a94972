package route

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Rotate puts a new certificate into the Secret, and returns once mounts and caBundles have it.
// Only a CA that the harness made can sign again, so any other Secret gets a new CA with its first rotation.
func (r *Router) Rotate(ctx context.Context, id object.ID, newCA bool) error {
	dependents := r.dependents(ctx, id)
	data := r.issue(id, newCA)
	err := r.world.Client.Merge(ctx, object.Secrets, id, map[string]any{"data": data})
	if apierrors.IsNotFound(err) {
		secret := &corev1.Secret{ObjectMeta: meta(id), Type: corev1.SecretTypeTLS, Data: data}
		_, err = r.world.Client.Core.Secrets(id.Namespace).Create(ctx, secret, metav1.CreateOptions{})
	}
	if err != nil {
		return fmt.Errorf("rotating %s: %w", id, err)
	}
	err = r.Reconcile(ctx)
	if err != nil {
		return err
	}
	r.awaitReloads(ctx, dependents)
	return context.Cause(ctx)
}

// dependents returns the certificates that come from the Secret, by the Service that presents each, where a program
// and not Tardy keeps the caBundle. Tardy's own change of a caBundle makes the API server connect anew.
func (r *Router) dependents(ctx context.Context, secret object.ID) map[object.ID]*x509.Certificate {
	dependents := map[object.ID]*x509.Certificate{}
	services := slices.Collect(maps.Keys(r.backends))
	for _, reference := range r.references() {
		services = append(services, reference.Service)
	}
	for _, service := range services {
		b := cmp.Or(r.backends[service], &backend{})
		if b.secret.Name != "" || dependents[service] != nil {
			continue
		}
		presented, err := r.Certificate(ctx, service)
		if err == nil && comesFrom(presented, r.world.Mirror.Get(secret)) {
			dependents[service] = presented
		}
	}
	return dependents
}

// reloadLimit is a little more than the period at which servers commonly look at their files.
const reloadLimit = 11 * time.Second

// awaitReloads cuts the API server's connections to each Service as soon as that presents another certificate. One
// that stayed open would never be checked against the caBundle, and would hide that nobody has updated it.
// After a while the trial goes on, and the cut is made whenever the certificate does change.
func (r *Router) awaitReloads(ctx context.Context, dependents map[object.ID]*x509.Certificate) {
	limited, cancel := r.world.Meter.Limit(ctx, r.world.Plan.Scale(reloadLimit))
	defer cancel()
	var reloads []chan struct{}
	for service, old := range dependents {
		reloaded := make(chan struct{})
		reloads = append(reloads, reloaded)
		r.world.Go(func(ctx context.Context) error {
			defer close(reloaded)
			r.cutOnReload(ctx, service, old)
			return nil
		})
	}
	for _, reloaded := range reloads {
		select {
		case <-reloaded:
		case <-limited.Done():
		}
	}
}

func (r *Router) cutOnReload(ctx context.Context, service object.ID, old *x509.Certificate) {
	for r.world.Nap(ctx, r.world.Plan.Scale(max(50*time.Millisecond, r.Pace(service)))) == nil {
		presented, err := r.Certificate(ctx, service)
		if err == nil && !presented.Equal(old) {
			r.mutex.Lock()
			r.cut(func(other object.ID) bool { return other == service })
			r.mutex.Unlock()
			r.world.Record(trace.Event{Type: trace.Wait, Message: service.String() + " presents a new certificate, and the API server has to connect to it anew"})
			return
		}
	}
}
