package apply

import (
	"context"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/scenario"
)

// partialWrite is a write that was made without the fields which a fault omits.
type partialWrite struct {
	id object.ID
	// again makes the write once more.
	again func(context.Context) error
}

// trim returns what may be written of the object now. If that is not all, Complete calls again.
func (a *Applier) trim(id object.ID, o *object.Object, again func(context.Context) error) *object.Object {
	a.trimming.Lock()
	defer a.trimming.Unlock()
	allowed, isWhole := a.World.Omissions.Trim(id, o)
	if !isWhole {
		a.partial = append(a.partial, partialWrite{id, again})
	}
	return allowed
}

// Complete makes the writes to the object again that had to leave something out, unless it has been deleted since.
func (a *Applier) Complete(ctx context.Context, id object.ID) error {
	a.writing.Lock()
	defer a.writing.Unlock()
	a.trimming.Lock()
	due := slices.DeleteFunc(slices.Clone(a.partial), func(w partialWrite) bool { return w.id != id })
	a.partial = slices.DeleteFunc(a.partial, func(w partialWrite) bool { return w.id == id })
	a.trimming.Unlock()
	err := a.World.Sync(ctx)
	if err != nil {
		return err
	}
	o := a.World.Mirror.Get(id)
	if o == nil {
		return nil
	}
	for _, r := range due {
		err = Persist(ctx, true, func() error { return r.again(ctx) })
		if err != nil {
			return AsInput(err)
		}
	}
	return a.Settle(ctx, map[string]bool{o.GetKind(): true})
}

// Patch sends a step's patch to one object, and puts off what a fault omits.
func (a *Applier) Patch(ctx context.Context, r object.Resource, id object.ID, patch *scenario.Patch) error {
	return a.writeAllowed(ctx, id, &object.Object{Object: patch.Merge}, func(ctx context.Context, allowed *object.Object) error {
		if patch.Manager != "" {
			return a.World.Client.MergeAs(ctx, patch.Manager, r, id, allowed.Object, patch.Subresource)
		}
		return a.World.Client.Merge(ctx, r, id, allowed.Object, patch.Subresource)
	})
}

// writeAllowed sends the object, and puts off what a fault omits.
func (a *Applier) writeAllowed(ctx context.Context, id object.ID, o *object.Object, send Send) error {
	a.writing.RLock()
	defer a.writing.RUnlock()
	var write func(context.Context) error
	write = func(ctx context.Context) error {
		return a.Observe(func() error { return send(ctx, a.trim(id, o, write)) })
	}
	return write(ctx)
}
