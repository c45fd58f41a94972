package history

import (
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/names"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// rest follows when anything new last happened.
type rest struct {
	// activity is when an object last changed, a program started, exited or sent a new kind of request, or a step moved on.
	activity time.Duration
	// quiet is the longest stretch without activity since an object last changed.
	quiet time.Duration
	// longestPause is the longest such stretch that had a change after it.
	longestPause time.Duration
	asked        map[attempt]bool
}

func newRest() rest { return rest{asked: map[attempt]bool{}} }

func (h *History) observeRest(e *trace.Event) {
	r := &h.rest
	isStep := h.Roles[e.Program].RunsToAnEnd() && !h.IsLongRunning(e.Program)
	switch {
	case h.EndsRest(e):
		return // the programs are still at rest
	case e.Type == trace.Ready, e.Type == trace.StepBegin, e.Type == trace.StepEnd, isStep && e.Type == trace.Request && !e.Reads():
		// A trial waits for its steps anyway, so the time that those take is no pause.
		r.quiet = 0
	case object.IsRoutine(e.Object.Resource), e.Heartbeat, h.Roles[e.Program] == plan.System:
		return
	case e.Type == trace.Change:
		r.longestPause = max(r.longestPause, r.quiet, h.Had(r.activity, e.At))
		r.quiet = 0
	case e.Type == trace.Start, e.Type == trace.Exit, e.Type == trace.Request && r.isNew(e, h.Names):
		r.quiet = max(r.quiet, h.Had(r.activity, e.At))
	default:
		return
	}
	r.activity = e.At
}

func (r *rest) isNew(request *trace.Event, table *names.Table) bool {
	stable := trace.Event{Verb: request.Verb, Object: table.ID(request.Object), Subresource: request.Subresource, Path: request.Path}
	key := attempt{request.Program, stable.Asked()}
	isNew := !r.asked[key]
	r.asked[key] = true
	return isNew
}

// EndsRest reports whether the event is the end of a step that waits for rest.
func (h *History) EndsRest(e *trace.Event) bool {
	return e.Type == trace.StepEnd && slices.Contains(h.Plan.Rests(), h.Plan.StepIndex(e.Step))
}

// Activity returns when anything new last happened. A new leader counts, since its work only begins then.
func (h *History) Activity() time.Duration { return max(h.rest.activity, h.Leases.takenAt) }

// LongestPause returns the longest time in which nothing new happened, and after which an object still changed.
func (h *History) LongestPause() time.Duration { return h.rest.longestPause }

// Pending reports whether something is under way that keeps the programs from being at rest, however quiet they are:
// one is not back at work, a Lease is being waited for, or a container is on its way to a probe's limit.
func (h *History) Pending() bool {
	return len(h.probing) > 0 || len(h.Away()) > 0 || h.Leases.IsAwaited()
}

// LongestProbe returns the longest that a container may fail a probe before it has been restarted.
func (h *History) LongestProbe() time.Duration { return h.longestProbe }
