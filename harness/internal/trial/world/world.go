// Package world holds what all the parts of a running trial share: the cluster, its mirror, the trace and a lifetime.
package world

import (
	"context"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// World is one running trial.
type World struct {
	// Plan has its names resolved, and ${work} and ports filled in.
	Plan    *plan.Plan
	Cluster cluster.Cluster
	Client  *cluster.Client
	Mirror  *object.Mirror
	Trace   *trace.Recorder
	Needs   Needs
	// Work is the path of ${work}.
	Work string

	ctx     context.Context
	abort   context.CancelCauseFunc
	mutex   sync.Mutex
	running sync.WaitGroup
}

// Begin starts the world's lifetime, and returns the context that ends with it.
func (w *World) Begin(ctx context.Context) context.Context {
	w.ctx, w.abort = context.WithCancelCause(ctx)
	return w.ctx
}

// Context ends when the trial does.
func (w *World) Context() context.Context { return w.ctx }

// Abort ends the trial with an error, unless it has ended already.
func (w *World) Abort(cause error) { w.abort(cause) }

// Go runs work until the trial ends. An error from it aborts the trial.
func (w *World) Go(work func(context.Context) error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.ctx.Err() == nil {
		w.running.Go(func() {
			if err := work(w.ctx); err != nil {
				w.abort(err)
			}
		})
	}
}

// End stops everything that Go started, and waits for it.
func (w *World) End() {
	w.mutex.Lock()
	w.abort(nil)
	w.mutex.Unlock()
	w.running.Wait()
}

// Sync returns once the mirror has every change made so far.
func (w *World) Sync(ctx context.Context) error { return w.Mirror.Reach(ctx, w.Cluster.Revision()) }

// Record writes the event, stamped with the cluster's revision unless it has one.
func (w *World) Record(event trace.Event) int64 {
	// Elsewhere it takes a request to know. Only an exit must not seem earlier than it was, or a guard could be misjudged.
	if _, cheap := w.Cluster.(cluster.Managed); event.Revision == 0 && (cheap || event.Type == trace.Exit) {
		event.Revision = w.Cluster.Revision()
	} else if event.Revision == 0 && w.Mirror != nil {
		event.Revision = w.Mirror.Revision()
	}
	return w.Trace.Record(event)
}

// Subject returns the ways to name an object or a collection.
func (w *World) Subject(id object.ID) mention.Subject {
	return mention.Object(w.Mirror.Catalog.Get(id.Resource), id)
}

// Changes returns a channel that is signalled after changes to any of the resources, and once at first.
func (w *World) Changes(resources ...object.Resource) <-chan struct{} {
	signal, keys := make(chan struct{}, 1), map[string]bool{}
	for _, r := range resources {
		keys[r.Key()] = true
	}
	signal <- struct{}{}
	w.Mirror.Listen(nil, func(update object.Update) {
		if keys[update.ID.Resource] {
			select {
			case signal <- struct{}{}:
			default:
			}
		}
	})
	return signal
}
