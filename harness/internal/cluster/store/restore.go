package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
)

// Store is a cluster's etcd and the checkpoints of it.
type Store struct {
	Etcd   *clientv3.Client
	Client *cluster.Client
	// Fail reports that the cluster is broken.
	Fail func(error)
	// Forget makes admission forget the kinds that it caches beyond etcd's reach.
	Forget func(context.Context) error
	// Spared, if set, says which objects to leave as they are, because controllers and nodes keep running.
	// Changed says that the checkpoint has the same object, with other contents.
	Spared func(id object.ID, o *object.Object, changed bool) bool
	// Drain, if set, waits for what outlives its objects to stop.
	Drain func(context.Context) error

	base, current *checkpoint
}

// Begin takes the checkpoint that every trial starts from.
func (s *Store) Begin(ctx context.Context) (err error) {
	s.base, err = s.checkpoint(ctx, nil)
	s.current = s.base
	return err
}

// checkpoint is the contents of etcd at a moment to which trials return.
type checkpoint struct {
	// crds are those that Reset has installed.
	crds    digests
	entries map[string]*entry
	// resources has the preferred version of each, and served every version.
	resources, served []object.Resource
}

type entry struct {
	value  string
	object *object.Object
	// revision is that of the last write known to have left this value.
	revision int64
}

const maxPasses = 8

// allocations holds the addresses and node ports that Services have taken. The server writes it on a trial's behalf.
const allocations = registry + "ranges/"

// cachedBeyondReach are the kinds that admission remembers for a while whatever etcd says.
var cachedBeyondReach = []string{"LimitRange", "ResourceQuota", "MutatingAdmissionPolicy", cluster.MutatingPolicyBinding}

func (s *Store) checkpoint(ctx context.Context, crds digests) (*checkpoint, error) {
	served, _, err := s.Client.AllVersions(ctx)
	if err != nil {
		return nil, err
	}
	all, err := s.Etcd.Get(ctx, registry, clientv3.WithPrefix())
	if err != nil {
		return nil, fmt.Errorf("reading etcd: %w", err)
	}
	point := &checkpoint{crds: crds, entries: map[string]*entry{}, resources: cluster.Preferred(served), served: served}
	for _, kv := range all.Kvs {
		if !serverOwned(string(kv.Key)) {
			point.entries[string(kv.Key)] = &entry{value: string(kv.Value), object: decode(kv), revision: kv.ModRevision}
		}
	}
	return point, nil
}

// clean restores a second time after a drain, for what was written meanwhile.
func (s *Store) clean(ctx context.Context) error {
	err := s.restore(ctx)
	if err != nil || s.Drain == nil {
		return err
	}
	err = s.Drain(ctx)
	if err != nil {
		return err
	}
	return s.restore(ctx)
}

// restore repeats until a pass finds nothing to do, because the server's own controllers react to what it writes.
func (s *Store) restore(ctx context.Context) error {
	var touched []write
	for range maxPasses {
		var err error
		touched, err = s.rewind(ctx)
		if err != nil {
			return fmt.Errorf("restoring etcd: %w", err)
		}
		if len(touched) == 0 || s.Spared != nil && !slices.ContainsFunc(touched, write.matters) {
			return nil
		}
		err = s.catchUp(ctx, touched)
		if err != nil {
			return err
		}
	}
	if s.Spared != nil {
		culprit := touched[slices.IndexFunc(touched, write.matters)].object
		return fmt.Errorf("the cluster cannot be cleaned for the next trial: something keeps writing the %s %s", culprit.GetKind(), culprit.GetName())
	}
	// No program runs, so what keeps coming back is the server's own, written after the checkpoint was taken.
	point, err := s.checkpoint(ctx, s.current.crds)
	if err == nil {
		*s.current = *point
	}
	return err
}

// write is one key put back or deleted.
type write struct {
	object   *object.Object
	revision int64
}

// matters is false for what a running cluster may write at any time.
func (w write) matters() bool {
	return w.object != nil && w.object.GetKind() != object.Events.Kind && w.object.GetKind() != "RangeAllocation"
}

// rewind makes etcd's keys equal the checkpoint's. It writes and deletes, so that revisions only go up and the
// server's caches follow, and one key at a time, because a cache counts as fresh after a revision's first event.
func (s *Store) rewind(ctx context.Context) ([]write, error) {
	etcd := s.Etcd
	all, err := etcd.Get(ctx, registry, clientv3.WithPrefix())
	if err != nil {
		return nil, err
	}
	var touched []write
	pending := maps.Clone(s.current.entries)
	catalog := object.NewCatalog(s.current.resources)
	spared := func(key string, o *object.Object, changed bool) bool {
		if s.Spared == nil || strings.HasPrefix(key, allocations) {
			return false
		}
		if o == nil {
			return true
		}
		id, _ := catalog.Identify(o)
		return s.Spared(id, o, changed)
	}
	// Oldest first, so that an owner is gone before a controller can miss what it owned.
	slices.SortFunc(all.Kvs, func(a, b *mvccpb.KeyValue) int { return cmp.Compare(a.CreateRevision, b.CreateRevision) })
	for _, kv := range all.Kvs {
		key := string(kv.Key)
		kept := pending[key]
		if kept != nil && kept.value == string(kv.Value) || serverOwned(key) {
			delete(pending, key)
			continue
		}
		found := decode(kv)
		same := kept != nil && (found == nil || kept.object == nil || found.GetUID() == kept.object.GetUID())
		if spared(key, found, same) {
			delete(pending, key)
			continue
		}
		if !same {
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
		if spared(key, pending[key].object, false) {
			continue
		}
		w, err := s.putBack(ctx, key)
		if err != nil {
			return nil, err
		}
		touched = append(touched, w)
	}
	crds, err := s.dropConvertingCaches(ctx, touched)
	return append(touched, crds...), err
}

// putBack gives a key the value that it has in the checkpoint.
func (s *Store) putBack(ctx context.Context, key string) (write, error) {
	kept := s.current.entries[key]
	put, err := s.Etcd.Put(ctx, key, kept.value)
	if err != nil {
		return write{}, err
	}
	kept.revision = put.Header.Revision
	if kept.object != nil {
		kept.object = kept.object.DeepCopy()
		kept.object.SetResourceVersion(strconv.FormatInt(kept.revision, 10))
	}
	return write{kept.object, kept.revision}, nil
}
