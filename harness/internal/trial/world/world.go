// Package world holds what all the parts of a running trial share: the cluster, its mirror, the clock, the trace
// and a lifetime.
package world

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/meter"
)

// World is one running trial.
type World struct {
	// Plan has its names resolved, and ${work} and ports filled in.
	Plan      *plan.Plan
	Cluster   cluster.Cluster
	Access    cluster.Access
	Client    *cluster.Client
	Mirror    *object.Mirror
	Trace     *trace.Recorder
	Clock     clock.Clock
	Meter     *meter.Meter
	Needs     Needs
	Omissions Omissions
	// Lags are all added before the setup is applied.
	Lags []Lag
	// Work is the path of ${work}.
	Work string
	// HasRested says that a step has waited for rest.
	HasRested atomic.Bool

	ctx     context.Context
	abort   context.CancelCauseFunc
	mutex   sync.Mutex
	running sync.WaitGroup
	roles   atomic.Pointer[plan.Roles]
	frozen  atomic.Bool
	// roots holds the CAs that programs are given, once a fault has changed those.
	roots atomic.Pointer[[]byte]
}

// New returns the world of a trial whose cluster has been reset.
func New(ctx context.Context, p *plan.Plan, c cluster.Cluster, mirror *object.Mirror, trialClock clock.Clock, recorder *trace.Recorder, work string) *World {
	w := &World{Plan: p, Cluster: c, Access: c.Access(), Client: c.Client(), Mirror: mirror, Clock: trialClock, Trace: recorder, Work: work}
	w.ctx, w.abort = context.WithCancelCause(clock.Into(ctx, trialClock))
	w.Meter = meter.New(trialClock, func(event trace.Event) { recorder.Record(event) }, w.Access.ServerThreads)
	w.roles.Store(&plan.Roles{})
	return w
}

// HasSlowPods reports whether the plan's slowPods is in force. It spares an install that ends with a point of rest.
func (w *World) HasSlowPods() bool {
	return w.Plan.Cluster.SlowPods > 0 && (w.HasRested.Load() || len(w.Plan.Rests()) == 0)
}

// Join records that a program is part of the trial from now on. The workload is zero unless it runs in pods.
func (w *World) Join(program string, role plan.Role, workload object.ID) {
	w.mutex.Lock()
	roles := maps.Clone(w.Roles())
	roles[program] = role
	w.roles.Store(&roles)
	w.mutex.Unlock()
	event := trace.Event{Type: trace.Join, Program: program, Role: role, Object: workload}
	if workload.Resource != "" {
		event.Subjects = []mention.Subject{w.Subject(workload)}
	}
	w.Record(event)
}

// Roles returns the roles of the programs that have joined. The map must not be changed.
func (w *World) Roles() plan.Roles { return *w.roles.Load() }

// Sleep waits on the trial's clock, or returns why ctx ended first.
func (w *World) Sleep(ctx context.Context, duration time.Duration) error {
	return clock.Sleep(ctx, w.Clock, duration)
}

// Nap is Sleep for the pause between two polls, which may last longer while nothing happens.
func (w *World) Nap(ctx context.Context, duration time.Duration) error {
	return clock.Nap(ctx, w.Clock, duration)
}

// Timestamp returns the present time as an object's status has it.
func (w *World) Timestamp() metav1.Time { return metav1.NewTime(w.Clock.Wall()).Rfc3339Copy() }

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
			err := work(w.ctx)
			if err != nil {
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
	switch {
	case event.Revision != 0:
	// Only an exit is worth a request: it must not seem earlier than it was, or a guard could be misjudged.
	case event.Type == trace.Exit, w.Plan.Can(capability.CheapRevisions):
		event.Revision = w.Cluster.Revision()
	default:
		event.Revision = w.Mirror.Revision()
	}
	return w.Trace.Record(event)
}

// Refused records that the server would not let Tardy do a kubelet's or a controller's work on the object.
func (w *World) Refused(id object.ID, doing string, cause error) {
	// A webhook that is down would have stopped the real one too.
	ours := !strings.Contains(cause.Error(), "failed calling webhook")
	w.Record(trace.Event{Type: trace.Refused, Object: id, Failed: ours, Message: fmt.Sprintf("Tardy could not %s: %v", doing, cause)})
}

// HasControllers reports whether anything puts the default objects into new namespaces, as far as the plan wants that.
func (w *World) HasControllers() bool {
	if w.Access.Shared != nil {
		return w.Access.Shared.HasControllers()
	}
	return len(*w.Plan.Cluster.Controllers) > 0
}

// Subject returns the ways to name an object or a collection.
func (w *World) Subject(id object.ID) mention.Subject {
	return mention.Object(w.Mirror.Catalog.Get(id.Resource), id)
}

// Changes returns a channel that is signalled after changes to any of the resources, and once at first.
func (w *World) Changes(resources ...object.Resource) <-chan struct{} {
	signal := make(chan struct{}, 1)
	keys := map[string]bool{}
	for _, r := range resources {
		keys[r.Key()] = true
	}
	signal <- struct{}{}
	w.Mirror.Listen(nil, func(update object.Update) {
		if keys[update.ID.Resource] {
			Wake(signal)
		}
	})
	return signal
}

// Wake signals a channel with room for one, unless that has been done already.
func Wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// Freeze keeps each fault as it is from now on, so that somebody can look at the trial.
func (w *World) Freeze() { w.frozen.Store(true) }

// Proceed returns at once, unless the trial is frozen. Then it blocks until ctx ends.
func (w *World) Proceed(ctx context.Context) error {
	if w.frozen.Load() {
		<-ctx.Done()
	}
	return context.Cause(ctx)
}

// IsSuspended reports whether a person may be holding the programs up, so that no probe may end one.
func (w *World) IsSuspended() bool { return w.frozen.Load() || w.Plan.Unlimited }

// Roots returns the CAs by which programs know the API server, in PEM.
func (w *World) Roots() []byte {
	changed := w.roots.Load()
	if changed != nil {
		return *changed
	}
	ca, _ := w.Cluster.Certificates()
	return ca
}

// SetRoots changes what Roots returns, for the files that are written from now on.
func (w *World) SetRoots(roots []byte) { w.roots.Store(&roots) }
