package apply

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// PutOff is an object that would exist by now, but for a fault.
type PutOff struct {
	ID     object.ID
	Labels map[string]string
	// Needs holds what cannot be late without this object being late too: its namespace, its CRD, a pod's account.
	Needs []object.ID

	item    manifest.Item
	send    Send
	refused error
	turn    int
}

// NeedsOf returns the namespace and the CRD, if there are such, without which the object cannot exist.
func NeedsOf(id object.ID) []object.ID {
	return []object.ID{object.Namespaces.ID("", id.Namespace), object.CRDs.ID("", id.Resource)}
}

func (a *Applier) withholds(id object.ID, labels map[string]string) bool {
	return slices.ContainsFunc(a.withholders, func(w Withholder) bool { return w.Withholds(id, labels) })
}

// Withheld reports whether a fault keeps the object from being created now.
func (a *Applier) Withheld(id object.ID) bool { return a.withholds(id, nil) }

// PutOff returns the objects that have been put off.
func (a *Applier) PutOff() []*PutOff {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return slices.SortedFunc(maps.Values(a.putOff), func(x, y *PutOff) int { return cmp.Compare(x.turn, y.turn) })
}

// IsPutOff reports whether the object has been put off, and has not been applied since.
func (a *Applier) IsPutOff(id object.ID) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.putOff[id] != nil
}

func (a *Applier) mustWait(p *PutOff) bool {
	// Helm's record of a release is nobody's input, and is late only with its namespace.
	if a.World.Mirror.Get(p.ID) == nil && !object.IsRelease(p.ID) && a.withholds(p.ID, p.Labels) {
		return true
	}
	return slices.ContainsFunc(p.Needs, func(need object.ID) bool {
		return need.Name != "" && a.World.Mirror.Get(need) == nil && (a.IsPutOff(need) || a.Withheld(need))
	})
}

// putOffWithheld returns the items that need not wait.
func (a *Applier) putOffWithheld(items []manifest.Item, send Send) []manifest.Item {
	due := slices.DeleteFunc(slices.Clone(items), func(item manifest.Item) bool { return a.putOffIfWithheld(item, send) })
	if len(due) < len(items) {
		for _, w := range a.withholders {
			w.Withheld()
		}
	}
	return due
}

func (a *Applier) putOffIfWithheld(item manifest.Item, send Send) bool {
	id, known := a.World.Mirror.Catalog.Identify(item.Object)
	if !known {
		return false
	}
	p := &PutOff{ID: id, Labels: item.GetLabels(), Needs: NeedsOf(id), item: item, send: send}
	if id.Resource == object.Pods.Key() {
		account := cmp.Or(object.Text(item.Object, "spec", "serviceAccountName"), "default")
		p.Needs = append(p.Needs, object.ServiceAccounts.ID(id.Namespace, account))
	}
	// Under the same lock as Flush, or a fault could end between the decision and the list.
	a.flushing.Lock()
	defer a.flushing.Unlock()
	wait := a.mustWait(p)
	a.mutex.Lock()
	defer a.mutex.Unlock()
	earlier := a.putOff[id]
	delete(a.putOff, id)
	if !wait {
		return false
	}
	if a.putOff == nil {
		a.putOff = map[object.ID]*PutOff{}
	}
	a.turns++
	p.turn = a.turns
	// What has been put off for want of a namespace or a CRD must not come before it.
	if earlier != nil && rank(item) == 0 {
		p.turn = earlier.turn
	}
	a.putOff[id] = p
	return true
}

// Forget drops the object if it has been put off, and reports whether it had.
func (a *Applier) Forget(id object.ID) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	before := len(a.putOff)
	delete(a.putOff, id)
	return len(a.putOff) < before
}

// Flush applies what has been put off and need wait no longer. What the server refuses for now, such as an object
// whose webhook is not up yet, is tried again in the background.
func (a *Applier) Flush(ctx context.Context) error {
	refused, err := a.flush(ctx)
	if refused {
		a.World.Go(func(ctx context.Context) error {
			var err error
			for again := true; again && err == nil && a.World.Nap(ctx, 50*time.Millisecond) == nil; {
				again, err = a.flush(ctx)
			}
			return err
		})
	}
	return err
}

func (a *Applier) flush(ctx context.Context) (refused bool, err error) {
	a.flushing.Lock()
	defer a.flushing.Unlock()
	kinds := map[string]bool{}
	for _, p := range a.PutOff() {
		if a.mustWait(p) {
			continue
		}
		var refusal *Refusal
		err := a.applyOne(ctx, p.item, p.send)
		switch {
		case err == nil:
			kinds[p.item.GetKind()] = true
			a.Forget(p.ID)
		case !errors.As(err, &refusal):
			return false, err
		case Malformed(err):
			return false, refusal.Input()
		default:
			p.refused = err
			refused = true
		}
	}
	return refused, a.Settle(ctx, kinds)
}

// Refused returns why the server has kept refusing objects that were due to arrive.
func (a *Applier) Refused() []error {
	a.flushing.Lock()
	defer a.flushing.Unlock()
	var refusals []error
	for _, p := range a.PutOff() {
		if p.refused != nil {
			refusals = append(refusals, p.refused)
		}
	}
	return refusals
}

// Object returns what is to be applied. It must not be changed.
func (p *PutOff) Object() *object.Object { return p.item.Object }
