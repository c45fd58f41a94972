package existing

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
)

// finalizerGrace is the time that a finalizer's owner gets. Mostly that is an operator which ended with its trial.
const finalizerGrace = 10 * time.Second

// remove deletes the objects that were created, and returns when they are gone. An interrupt does not stop it.
func (c *Cluster) remove(written map[object.ID]bool) error {
	maps.DeleteFunc(written, func(_ object.ID, created bool) bool { return !created })
	if len(written) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), c.options.Patience)
	defer cancel()
	began := time.Now()
	resources, _, err := c.API.Resources(ctx)
	catalog := object.NewCatalog(resources)
	left := slices.SortedFunc(maps.Keys(written), func(a, b object.ID) int {
		return cmp.Or(removalRank(a)-removalRank(b), cmp.Compare(a.String(), b.String()))
	})
	if err == nil {
		err = poll.Until(ctx, func() (last error) {
			left = slices.DeleteFunc(left, func(id object.ID) bool {
				err := c.removeOne(ctx, catalog.Get(id.Resource), id, began)
				last = cmp.Or(last, err)
				return err == nil
			})
			return last
		})
	}
	c.Take()
	if err != nil {
		return fmt.Errorf("cannot remove what the trial created, %v: %w", left, err)
	}
	return nil
}

// removalRank puts admission rules first, since their backends are gone, and what holds other objects last.
func removalRank(id object.ID) int {
	switch {
	case strings.HasSuffix(id.Resource, object.ValidatingWebhooks.Group):
		return 0
	case id.Namespace != "":
		return 1
	case id.Resource != object.Namespaces.Key():
		return 2
	}
	return 3
}

// removeOne returns nil once the object is gone.
func (c *Cluster) removeOne(ctx context.Context, r object.Resource, id object.ID, began time.Time) error {
	if r.Version == "" {
		return nil
	}
	objects := c.API.For(r, id.Namespace)
	o, err := objects.Get(ctx, id.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err), apierrors.IsMethodNotSupported(err):
		return nil
	case err != nil:
	case o.GetDeletionTimestamp() == nil:
		policy := metav1.DeletePropagationBackground
		if c.controllers && (r.Group == "apps" || r.Group == "batch") {
			policy = metav1.DeletePropagationForeground // so that the next trial sees none of its pods
		}
		err = objects.Delete(ctx, id.Name, metav1.DeleteOptions{PropagationPolicy: &policy})
	case len(c.awaited(o)) < len(o.GetFinalizers()) && time.Since(began) > finalizerGrace:
		err = c.API.Merge(ctx, r, id, map[string]any{"metadata": map[string]any{"finalizers": c.awaited(o)}})
	case r.Key() == object.Namespaces.Key() && !c.controllers:
		delete(o.Object, "spec")
		_, err = objects.Update(ctx, o, metav1.UpdateOptions{}, "finalize")
	}
	return cmp.Or(err, fmt.Errorf("%s is still there", id))
}

// awaited returns the finalizers that are never taken off: Kubernetes' own, which guard such things as load balancers.
func (c *Cluster) awaited(o *object.Object) []string {
	return slices.DeleteFunc(o.GetFinalizers(), func(finalizer string) bool {
		own := finalizer == metav1.FinalizerDeleteDependents || strings.Contains(finalizer, "kubernetes.io/")
		return !strings.HasSuffix(finalizer, ".apiextensions.k8s.io") && (!own || !c.controllers)
	})
}
