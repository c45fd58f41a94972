package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// link is an object whose owners get new uids in this cluster. It is created without those owners, which the garbage
// collector would take for gone, and is given them once they exist.
type link struct {
	id     object.ID
	owners []metav1.OwnerReference
	// kept are its other owners, as they were written.
	kept []metav1.OwnerReference
}

// arrange returns the items as they are to be applied, and in that order. What is owned comes before its owner, so that
// a controller adopts it and does not make another.
func (a *Applier) arrange(items []manifest.Item) []manifest.Item {
	items = slices.DeleteFunc(slices.Clone(items), func(item manifest.Item) bool { return manifest.IsClusters(item.Object) })
	catalog := a.World.Mirror.Catalog
	written := map[object.ID]*object.Object{}
	for _, item := range items {
		written[manifest.Identify(catalog, item)] = item.Object
	}
	depths := map[*object.Object]int{}
	for i, item := range items {
		o := manifest.Portable(item.Object)
		id := manifest.Identify(catalog, item)
		o.SetNamespace(cmp.Or(o.GetNamespace(), "default"))
		if len(o.GetOwnerReferences()) > 0 {
			o.SetOwnerReferences(a.detach(id, item.Object, written))
			depths[o] = a.depth(id, written)
		}
		items[i].Object = o
	}
	slices.SortStableFunc(items, func(x, y manifest.Item) int {
		return cmp.Or(cmp.Compare(rank(x), rank(y)), cmp.Compare(depths[y.Object], depths[x.Object]))
	})
	return items
}

// maxDepth ends the count for owners that own each other.
const maxDepth = 8

func (a *Applier) depth(id object.ID, written map[object.ID]*object.Object) int {
	depth := 0
	for o := written[id]; o != nil && len(o.GetOwnerReferences()) > 0 && depth < maxDepth; o = written[id] {
		id, _ = a.World.Mirror.Catalog.Owner(id.Namespace, o.GetOwnerReferences()[0])
		depth++
	}
	return depth
}

// detach returns the owners that the object can be created with, and remembers the others.
func (a *Applier) detach(id object.ID, o *object.Object, written map[object.ID]*object.Object) []metav1.OwnerReference {
	l := link{id: id}
	for _, reference := range o.GetOwnerReferences() {
		ownerID, _ := a.World.Mirror.Catalog.Owner(id.Namespace, reference)
		owner := written[ownerID]
		switch {
		case owner != nil && (owner.GetUID() == "" || owner.GetUID() == reference.UID):
			l.owners = append(l.owners, reference)
		case !manifest.IsDumped(o):
			l.kept = append(l.kept, reference) // a scenario may well mean to test an owner that is gone
		case a.World.Mirror.Get(ownerID) != nil:
			l.owners = append(l.owners, reference)
		default:
			a.World.Trace.Notef("%s is applied without its owner, the %s %s, which is not among the manifests", id, reference.Kind, reference.Name)
		}
	}
	if len(l.owners) > 0 {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		a.unlinked = append(a.unlinked, l)
	}
	return l.kept
}

// linkOwners gives each detached object its owners, if all of them exist by now.
func (a *Applier) linkOwners(ctx context.Context) error {
	a.mutex.Lock()
	pending := len(a.unlinked) > 0
	a.mutex.Unlock()
	if !pending {
		return nil
	}
	err := a.World.Sync(ctx)
	if err != nil {
		return err
	}
	for id, owners := range a.takeLinkable() {
		patch := map[string]any{"metadata": map[string]any{"ownerReferences": owners}}
		err = a.World.Client.Merge(ctx, a.World.Mirror.Catalog.Get(id.Resource), id, patch)
		if cluster.IsRefusal(cluster.IgnoreMissing(err)) {
			a.World.Trace.Notef("%s could not be given its owners: %v", id, err)
		} else if cluster.IgnoreMissing(err) != nil {
			return fmt.Errorf("giving %s its owners: %w", id, err)
		}
	}
	return nil
}

func (a *Applier) takeLinkable() map[object.ID][]metav1.OwnerReference {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	mirror := a.World.Mirror
	linkable := map[object.ID][]metav1.OwnerReference{}
	a.unlinked = slices.DeleteFunc(a.unlinked, func(l link) bool {
		if mirror.Get(l.id) == nil {
			return false
		}
		owners := slices.Clone(l.kept)
		for _, reference := range l.owners {
			ownerID, _ := mirror.Catalog.Owner(l.id.Namespace, reference)
			owner := mirror.Get(ownerID)
			if owner == nil {
				return false
			}
			reference.UID = owner.GetUID()
			owners = append(owners, reference)
		}
		linkable[l.id] = owners
		return true
	})
	return linkable
}
