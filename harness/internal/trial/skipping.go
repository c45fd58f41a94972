package trial

import (
	"context"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// pace is the state of a trial's skipping clock.
type pace struct {
	began time.Time
	// limits holds what stops each limit on the whole trial.
	limits []func()
	// stopSkipping is nil until the clock may jump.
	stopSkipping func()
}

func (p *pace) stopLimits() {
	for _, stop := range p.limits {
		stop()
	}
}

func (p *pace) stop() {
	p.stopLimits()
	if p.stopSkipping != nil {
		p.stopSkipping()
		p.stopSkipping = nil
	}
}

// clockOf returns the clock that the cluster's servers are on.
func clockOf(c cluster.Cluster) clock.Clock {
	keeper := c.Access().Keeper
	if keeper == nil {
		return clock.Real()
	}
	return keeper.Clock()
}

// tracesPrograms reports whether the clock's tracer is attached to the programs, so that no debugger can be.
func (t *trial) tracesPrograms() bool { return t.Access.Keeper != nil }

// prepareNextControllers has the next trial's controller manager load while this one sleeps between its looks at its
// caches. On the skipping clock its first request would time out meanwhile.
func (t *trial) prepareNextControllers() error {
	if !t.options.More || !t.Plan.Can(capability.ProxiedControllers) || t.Access.Keeper != nil {
		return nil
	}
	return t.Access.Controllers.Prepare(*t.Plan.Cluster.Controllers)
}

// prepareOwnControllers has the controller manager load while the cluster is restored, if no earlier trial could start it.
func (t *preparation) prepareOwnControllers() error {
	if t.Access.Keeper == nil || len(*t.Plan.Cluster.Controllers) == 0 {
		return nil
	}
	return t.Access.Controllers.Prepare(*t.Plan.Cluster.Controllers)
}

// startSkipping lets the clock jump from the end of the setup on, and limits the real time. Until then it has its
// real pace, which it keeps for a plan that is for the real clock.
func (t *trial) startSkipping(context.Context) error {
	if !t.Plan.Skips() {
		return nil
	}
	keeper := t.Access.Keeper
	t.Trace.Listen(func(event trace.Event) {
		if isActivity(event) {
			keeper.NoteActivity()
		}
	})
	var noted sync.Map
	t.pace.stopSkipping = keeper.Run(func(note string) {
		_, isKnown := noted.LoadOrStore(note, true)
		if !isKnown {
			t.Trace.Notef("%s", note)
		}
	})
	limit := t.Plan.Scale(plan.RealLimit)
	t.pace.limits = append(t.pace.limits, clock.Real().AfterFunc(limit, func() {
		t.Trace.Notef("the trial was ended after %s of real time, since it did not idle enough; timeScale raises that limit", limit)
		t.Abort(errTimeout)
	}))
	return nil
}

// isActivity reports whether the servers may have to act on the event. A Lease is renewed all the time, and they do not.
func isActivity(event trace.Event) bool {
	switch event.Type {
	case trace.Change:
		return event.Object.Resource != object.Leases.Key()
	case trace.FaultBegin, trace.FaultStep, trace.FaultEnd, trace.StepBegin, trace.StepEnd, trace.Start, trace.Exit:
		return true
	default:
		return false
	}
}

// beginRequest keeps the servers' timers on time while a request is there.
func (t *trial) beginRequest() (done func()) {
	if t.Access.Keeper == nil {
		return func() {}
	}
	return t.Access.Keeper.BeginRequest()
}

// recordEnd ends the trace. On the skipping clock it first looks at what would have come of a trial that has given up.
func (t *trial) recordEnd(ctx context.Context, end trace.Event) error {
	if !t.Plan.Skips() {
		t.Record(end)
		return nil
	}
	end.Revision = t.Cluster.Revision()
	endTrace := t.Trace.Freeze()
	var notes []string
	if t.options.FollowFor > 0 && t.hasGivenUp(end) {
		t.pace.stopLimits()
		t.Access.Keeper.AllowSlack(followSlack)
		notes = append(notes, t.follow(ctx, &end))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	end.Real = time.Since(t.pace.began)
	endTrace(notes, end)
	return nil
}
