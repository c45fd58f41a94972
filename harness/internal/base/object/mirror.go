package object

import (
	"cmp"
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Change is one write to the cluster. Object is nil for a revision that changed no object.
type Change struct {
	Revision int64
	Object   *Object
	Deleted  bool
}

// Update is a change as the mirror's listeners see it. Old or New is nil for a creation or a deletion.
type Update struct {
	Revision int64
	ID       ID
	Old, New *Object
}

// Mirror holds every object of the cluster, changed in the cluster's own order. Its objects must not be modified.
type Mirror struct {
	Catalog *Catalog

	order     sync.Mutex // held while a change is applied and announced
	listeners []func(Update)

	mutex    sync.RWMutex
	objects  map[string]map[ID]*Object
	revision int64
	changed  chan struct{}
}

// NewMirror returns an empty mirror.
func NewMirror(catalog *Catalog) *Mirror {
	return &Mirror{Catalog: catalog, objects: map[string]map[ID]*Object{}, changed: make(chan struct{})}
}

// Listen calls start, and then listen after each later change, while the mirror shows exactly that state.
// Neither may wait for the mirror.
func (m *Mirror) Listen(start func(revision int64), listen func(Update)) {
	m.order.Lock()
	defer m.order.Unlock()
	if start != nil {
		start(m.revision)
	}
	m.listeners = append(m.listeners, listen)
}

// Apply takes the next change.
func (m *Mirror) Apply(change Change) {
	m.order.Lock()
	defer m.order.Unlock()
	update, ok := m.store(change)
	if ok {
		for _, listen := range m.listeners {
			listen(update)
		}
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.revision = change.Revision
	close(m.changed)
	m.changed = make(chan struct{})
}

func (m *Mirror) store(change Change) (Update, bool) {
	if change.Object == nil {
		return Update{}, false
	}
	id, known := m.Catalog.Identify(change.Object)
	if !known {
		return Update{}, false
	}
	if id.Resource == CRDs.Key() && !change.Deleted {
		m.Catalog.Add(DefinedBy(change.Object))
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.objects[id.Resource] == nil {
		m.objects[id.Resource] = map[ID]*Object{}
	}
	update := Update{Revision: change.Revision, ID: id, Old: m.objects[id.Resource][id]}
	if change.Deleted {
		delete(m.objects[id.Resource], id)
	} else {
		m.objects[id.Resource][id] = change.Object
		update.New = change.Object
	}
	return update, true
}

// Get returns the object, or nil.
func (m *Mirror) Get(id ID) *Object {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	return m.objects[id.Resource][id]
}

// List returns the objects of a collection, by namespace and name.
func (m *Mirror) List(collection ID) []*Object {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	var ids []ID
	for id := range m.objects[collection.Resource] {
		if collection.Covers(id) {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b ID) int { return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name)) })
	objects := make([]*Object, len(ids))
	for i, id := range ids {
		objects[i] = m.objects[id.Resource][id]
	}
	return objects
}

// Owners returns the object's controller, or its first owner if it has none, then that one's, and so on.
func (m *Mirror) Owners(o *Object) []ID {
	var owners []ID
	for o != nil && len(o.GetOwnerReferences()) > 0 {
		id, known := m.Catalog.Owner(o.GetNamespace(), *cmp.Or(metav1.GetControllerOf(o), &o.GetOwnerReferences()[0]))
		if !known || slices.Contains(owners, id) {
			break
		}
		owners = append(owners, id)
		o = m.Get(id)
	}
	return owners
}

// Await returns once ready is true. It asks again after each change.
func (m *Mirror) Await(ctx context.Context, ready func() bool) error {
	for {
		m.mutex.RLock()
		changed := m.changed
		m.mutex.RUnlock()
		if ready() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Reach returns once the mirror and its listeners have seen the revision.
func (m *Mirror) Reach(ctx context.Context, revision int64) error {
	return m.Await(ctx, func() bool { return m.Revision() >= revision })
}

// Revision returns the last revision that the mirror and its listeners have seen.
func (m *Mirror) Revision() int64 {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	return m.revision
}

// PodsOf returns the pods of a workload, or the pod itself.
func (m *Mirror) PodsOf(workload ID) []*Object {
	return slices.DeleteFunc(m.List(Pods.ID(workload.Namespace, "")), func(pod *Object) bool {
		return Pods.ID(workload.Namespace, pod.GetName()) != workload && !slices.Contains(m.Owners(pod), workload)
	})
}
