package embedded

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"

	clientv3 "go.etcd.io/etcd/client/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/object"
	"github.com/tardy/tardy/harness/internal/poll"
)

// checkpoint is the contents of etcd at a moment to which trials return.
type checkpoint struct {
	// key tells the CRDs that it has.
	key       string
	entries   map[string]*entry
	resources []object.Resource
}

type entry struct {
	value  string
	object *object.Object
	// revision is that of the last write known to have left this value.
	revision int64
}

const maxPasses = 8

// cachedBeyondReach are the kinds that admission remembers for a while whatever etcd says. Only a restart forgets them.
var cachedBeyondReach = []string{"LimitRange", "ResourceQuota", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"}

func (c *Cluster) checkpoint(ctx context.Context, key string) (*checkpoint, error) {
	resources, _, err := c.client.Resources(ctx)
	if err != nil {
		return nil, err
	}
	all, err := c.store.client.Get(ctx, registry, clientv3.WithPrefix())
	if err != nil {
		return nil, fmt.Errorf("reading etcd: %w", err)
	}
	point := &checkpoint{key: key, entries: map[string]*entry{}, resources: resources}
	for _, kv := range all.Kvs {
		if !serverOwned(string(kv.Key)) {
			point.entries[string(kv.Key)] = &entry{value: string(kv.Value), object: decode(kv), revision: kv.ModRevision}
		}
	}
	return point, nil
}

// Reset implements cluster.Cluster. Trials with the same CRDs share a checkpoint, for CRDs are slow to install.
func (c *Cluster) Reset(ctx context.Context, crds []*object.Object) ([]object.Resource, error) {
	key := ""
	for _, crd := range crds {
		data, err := crd.MarshalJSON()
		if err != nil {
			return nil, err
		}
		key = fmt.Sprintf("%x", sha256.Sum256(append(data, key...)))
	}
	err := c.within(ctx, "the control plane was not restored", func(ctx context.Context) error {
		if c.current.key != key {
			c.current = c.base
		}
		if err := c.restore(ctx); err != nil || c.current.key == key {
			return err
		}
		if err := c.client.InstallCRDs(ctx, crds); err != nil {
			return err
		}
		point, err := c.checkpoint(ctx, key)
		if err == nil {
			c.current = point
		}
		return err
	})
	return c.current.resources, err
}

// restore repeats until a pass finds nothing to do, because the server's own controllers react to what it writes.
func (c *Cluster) restore(ctx context.Context) error {
	for range maxPasses {
		touched, err := c.rewind(ctx)
		if err != nil {
			return fmt.Errorf("restoring etcd: %w", err)
		}
		if len(touched) == 0 {
			return nil
		}
		if err := c.catchUp(ctx, touched); err != nil {
			return err
		}
	}
	// No program runs, so what keeps coming back is the server's own, written after the checkpoint was taken.
	point, err := c.checkpoint(ctx, c.current.key)
	if err == nil {
		*c.current = *point
	}
	return err
}

// write is one key put back or deleted.
type write struct {
	object   *object.Object
	revision int64
}

// rewind makes etcd's keys equal the checkpoint's. It writes and deletes, so that revisions only go up and the
// server's caches follow, and one key at a time, because a cache counts as fresh after a revision's first event.
func (c *Cluster) rewind(ctx context.Context) ([]write, error) {
	etcd := c.store.client
	all, err := etcd.Get(ctx, registry, clientv3.WithPrefix())
	if err != nil {
		return nil, err
	}
	var touched []write
	pending := maps.Clone(c.current.entries)
	for _, kv := range all.Kvs {
		key := string(kv.Key)
		kept := pending[key]
		if kept != nil && kept.value == string(kv.Value) || serverOwned(key) {
			delete(pending, key)
			continue
		}
		found := decode(kv)
		if kept == nil || found != nil && kept.object != nil && found.GetUID() != kept.object.GetUID() {
			deleted, err := etcd.Delete(ctx, key)
			if err != nil {
				return nil, err
			}
			if deleted.Deleted > 0 {
				touched = append(touched, write{found, deleted.Header.Revision})
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(pending)) {
		kept := pending[key]
		put, err := etcd.Put(ctx, key, kept.value)
		if err != nil {
			return nil, err
		}
		kept.revision = put.Header.Revision
		if kept.object != nil {
			kept.object = kept.object.DeepCopy()
			kept.object.SetResourceVersion(strconv.FormatInt(kept.revision, 10))
		}
		touched = append(touched, write{kept.object, kept.revision})
	}
	return touched, nil
}

// catchUp returns once the server's caches, discovery, authorization and admission have seen the writes.
func (c *Cluster) catchUp(ctx context.Context, touched []write) error {
	catalog := object.NewCatalog(c.current.resources)
	kinds, latest := map[string]bool{}, map[string]int64{}
	var namespaces []string
	for _, w := range touched {
		if w.object == nil {
			continue
		}
		kinds[w.object.GetKind()] = true
		if id, known := catalog.Identify(w.object); known {
			latest[id.Resource] = w.revision
			if id.Resource == object.Namespaces.Key() {
				namespaces = append(namespaces, id.Name)
			}
		}
	}
	if slices.ContainsFunc(cachedBeyondReach, func(kind string) bool { return kinds[kind] }) {
		c.spare.discard()
		c.server.stop()
		if err := c.startServer(ctx); err != nil {
			return err
		}
		return c.awaitDiscovery(ctx)
	}
	if kinds[object.CRDs.Kind] || kinds[object.APIServices.Kind] {
		if err := c.awaitDiscovery(ctx); err != nil {
			return err
		}
	}
	for resource, revision := range latest {
		options := metav1.ListOptions{
			ResourceVersion: strconv.FormatInt(revision, 10), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
			FieldSelector: "metadata.name=none",
		}
		err := poll.Until(ctx, func() error {
			_, err := c.client.For(catalog.Get(resource), "").List(ctx, options)
			return err
		})
		if err != nil {
			return err
		}
	}
	if err := c.client.AwaitNamespace(ctx, cluster.SystemNamespace, true); err != nil {
		return err
	}
	if err := c.client.Barrier(ctx, kinds); err != nil {
		return err
	}
	for _, name := range namespaces {
		if err := c.client.AwaitNamespace(ctx, name, c.current.entries[registry+"namespaces/"+name] != nil); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) awaitDiscovery(ctx context.Context) error {
	keys := func(resources []object.Resource) (keys []string) {
		for _, r := range resources {
			keys = append(keys, r.Key()+"/"+r.Version)
		}
		return slices.Sorted(slices.Values(keys))
	}
	return poll.Until(ctx, func() error {
		resources, unavailable, err := c.client.Resources(ctx)
		if err == nil && (len(unavailable) > 0 || !slices.Equal(keys(resources), keys(c.current.resources))) {
			err = fmt.Errorf("discovery has %d resources, not %d, and %v are unavailable", len(resources), len(c.current.resources), unavailable)
		}
		return err
	})
}
