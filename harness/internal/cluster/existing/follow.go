package existing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
)

// watches has an informer for each resource that is in the cluster's own storage.
type watches struct {
	*Cluster
	order   *order
	running sync.WaitGroup
	mutex   sync.Mutex
	stops   map[string]context.CancelFunc
}

// Follow implements cluster.Cluster.
func (c *Cluster) Follow(ctx context.Context, apply func(object.Change)) (func(), error) {
	resources, err := c.stored(ctx)
	if err != nil {
		return nil, err
	}
	w := &watches{Cluster: c, order: newOrder(apply), stops: map[string]context.CancelFunc{}}
	following, cancel := context.WithCancel(logr.NewContext(context.WithoutCancel(ctx), logr.Discard()))
	stop := func() {
		cancel()
		w.running.Wait()
	}
	var synced []cache.InformerSynced
	for _, r := range resources {
		synced = append(synced, w.start(following, r))
	}
	limited, cancelWait := context.WithTimeout(ctx, c.options.Patience)
	defer cancelWait()
	err = poll.Until(limited, func() error {
		i := slices.IndexFunc(synced, func(synced cache.InformerSynced) bool { return !synced() })
		if i >= 0 {
			return fmt.Errorf("cannot list and watch %s; the context must be a cluster admin's", resources[i].Key())
		}
		return nil
	})
	if err != nil {
		stop()
		return nil, err
	}
	w.order.begin(c.Revision())
	c.order.Store(w.order)
	w.running.Go(func() { w.order.run(following) })
	return stop, nil
}

func (c *Cluster) stored(ctx context.Context) ([]object.Resource, error) {
	resources, _, err := c.API.Resources(ctx)
	services, listErr := c.API.For(object.APIServices, "").List(ctx, metav1.ListOptions{})
	err = errors.Join(err, listErr)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(resources, func(r object.Resource) bool {
		aggregated := slices.ContainsFunc(services.Items, func(api object.Object) bool {
			return object.Text(&api, "spec", "group") == r.Group && object.Part(&api, "spec", "service") != nil
		})
		unstored := r.Group == "" && (r.Plural == "bindings" || r.Plural == "componentstatuses") || r.Group == "authentication.k8s.io" || r.Group == "authorization.k8s.io"
		return aggregated || unstored || r.Group == "events.k8s.io" // whose objects are the core group's Events
	}), nil
}

func (w *watches) start(ctx context.Context, r object.Resource) cache.InformerSynced {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.stops[r.Key()] != nil {
		return func() bool { return true }
	}
	own, stop := context.WithCancel(ctx)
	w.stops[r.Key()] = stop
	client := w.API.For(r, "")
	informer := cache.NewSharedInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, options)
		},
		WatchFuncWithContext: client.Watch,
	}, &object.Object{}, 0)
	// Neither call can fail before the informer runs.
	_ = informer.SetWatchErrorHandler(func(*cache.Reflector, error) {})
	handler, _ := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(item any) {
			o, isObject := item.(*object.Object)
			if isObject && !w.order.begun() {
				w.Existed(r.ID(o.GetNamespace(), o.GetName()))
			}
			w.take(ctx, item, false)
		},
		UpdateFunc: func(_, item any) { w.take(ctx, item, false) },
		DeleteFunc: func(item any) { w.take(ctx, item, true) },
	})
	w.running.Go(func() { informer.RunWithContext(own) })
	return handler.HasSynced
}

func (w *watches) take(ctx context.Context, item any, deleted bool) {
	missed, ok := item.(cache.DeletedFinalStateUnknown)
	if ok {
		item = missed.Obj
	}
	o, ok := item.(*object.Object)
	if !ok {
		return
	}
	revision, _ := strconv.ParseInt(o.GetResourceVersion(), 10, 64)
	w.order.add(object.Change{Revision: revision, Object: o, Deleted: deleted})
	if o.GetKind() == object.CRDs.Kind && object.Is(o, "Established") && w.order.begun() {
		w.start(ctx, object.DefinedBy(o))
	}
}

// Revision implements cluster.Cluster. Every list is as of the storage's latest revision.
func (c *Cluster) Revision() int64 {
	ctx, cancel := context.WithTimeout(c.Failure(), c.options.Patience)
	defer cancel()
	var revision int64
	err := poll.Until(ctx, func() error {
		list, err := c.API.Core.Namespaces().List(ctx, metav1.ListOptions{Limit: 1})
		if err == nil {
			revision, err = strconv.ParseInt(list.ResourceVersion, 10, 64)
		}
		return err
	})
	if err != nil {
		c.Fail(fmt.Errorf("the cluster does not answer: %w", err))
	}
	order := c.order.Load()
	if err == nil && order != nil {
		order.add(object.Change{Revision: revision})
	}
	return revision
}
