package fault

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// keepFromControllers is for clusters whose controllers do not pass through the proxy, and would create what is late.
func (l *late) keepFromControllers(ctx context.Context) error {
	if l.World.Plan.Can(capability.ProxiedControllers) {
		return nil
	}
	for i, a := range l.absences {
		if l.isInManifests(a.id) {
			continue
		}
		a.rule = &denial{l.World, fmt.Sprint("tardy-late-", l.number, "-", i), admissionv1.Create, "", a.target}
		err := a.rule.add(ctx)
		if err != nil {
			return err
		}
		if !slices.Contains(l.World.Plan.NamespaceDefaults(a.id.Namespace), a.id) {
			continue
		}
		// On the embedded cluster a trial starts with no default objects in any namespace.
		if l.World.Plan.Can(capability.Exclusive) && l.spec.From == nil {
			err := l.World.Client.For(l.World.Mirror.Catalog.Get(a.id.Resource), a.id.Namespace).Delete(ctx, a.id.Name, metav1.DeleteOptions{})
			if cluster.IgnoreMissing(err) != nil {
				return err
			}
		}
		l.mutex.Lock()
		a.deferred[a.id] = func(ctx context.Context) error { return l.awaitNamespaceDefaults(ctx, a.id) }
		l.mutex.Unlock()
	}
	return nil
}

func (l *late) isInManifests(id object.ID) bool {
	for item := range l.Manifests.All() {
		known := manifest.Identify(l.World.Mirror.Catalog, item)
		if known.Name == id.Name && id.Covers(known) {
			return true
		}
	}
	return false
}

// awaitNamespaceDefaults spares the trial the controller's back-off.
func (l *late) awaitNamespaceDefaults(ctx context.Context, id object.ID) error {
	shared := l.World.Access.Shared
	if shared != nil && (!shared.HasControllers() || !shared.Owns(object.Namespaces.ID("", id.Namespace))) {
		return nil
	}
	err := l.World.Client.Nudge(ctx, object.Namespaces, id.Namespace)
	if err != nil {
		return err
	}
	return l.World.Mirror.Await(ctx, func() bool {
		return l.World.Mirror.Get(id) != nil || l.World.Mirror.Get(object.Namespaces.ID("", id.Namespace)) == nil
	})
}
