package judge

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// unreachable is how clients say that what they call is not up.
var unreachable = mention.Connection("the connection",
	"no such host", "could not resolve", "failed calling webhook", "no endpoints", "no matches for kind", "unable to handle the request")

// toGiveUp is how long after a thing was last away a program may still fail for that, as when its call times out.
const toGiveUp = 30 * time.Second

// absentDependencies returns what was not up yet while a container ran that recovered in the end. Kubernetes starts
// pods in any order, so that happens without any fault too.
func absentDependencies(h *evidence, g gate) []cause {
	join := h.Joins[g.Start.Program]
	if join == nil || slices.Contains(h.end().Unavailable, join.Object) {
		return nil
	}
	var causes []cause
	add := func(e *trace.Event, reason string, subjects ...mention.Subject) {
		c := h.after(e, toGiveUp, reason)
		c.subjects = append(slices.Clone(subjects), unreachable)
		causes = append(causes, c)
	}
	for _, program := range h.longRunning() {
		other := h.Joins[program]
		if other == nil || other.Object == join.Object {
			continue
		}
		away := h.lastAway(other.Object, g.Run)
		if away != nil {
			add(away, fmt.Sprintf("%s was not available, and it said what it lacked", other.Object), other.Subjects...)
		}
	}
	if h.hasPeer(g.Run, join.Object) {
		add(cmp.Or(g.Condemned, g.Exit), "another container of its workload was not up yet, and it said what it lacked")
	}
	catalog := object.NewCatalog(object.Builtin())
	for _, request := range h.requestsOf(g.Run) {
		reply := h.replies[request.Seq]
		failed := reply != nil && reply.Code >= http.StatusBadRequest && request.Object.Resource != ""
		if failed && h.SucceededAfter(request, g.Exit.Seq) {
			add(reply, fmt.Sprintf("it said that it could not %s, which it could later", request.Asked()), mention.Object(catalog.Get(request.Object.Resource), request.Object))
		}
	}
	return causes
}

func namedDependency(_ *evidence, g gate, c cause) bool {
	return slices.ContainsFunc(lastMessages(g.Exit), func(m mention.Message) bool { return m.Explains(c.subjects...) })
}

// lastAway returns the last event of the run at which the workload was unavailable or still to come, or nil. Its status
// lags behind a container that has been killed or paused.
func (h *evidence) lastAway(id object.ID, r history.Run) *trace.Event {
	end := cmp.Or(r.Condemned, r.Exit)
	state := h.stateAt(id, end.Seq)
	if state == nil && h.stateAt(id, h.end().Seq) != nil || state != nil && state.Failed {
		return end
	}
	events := h.between(r.Start.Seq, end.Seq)
	for i, e := range slices.Backward(events) {
		wasStopped := (e.Type == trace.Exit || e.Type == trace.FaultFired) && h.inWorkload(id)(e.Program)
		if wasStopped || e.Type == trace.Workload && e.Object == id {
			return &events[i]
		}
	}
	return nil
}

// hasPeer reports whether the workload was still coming up, with another container or replica beside the run or after it.
func (h *evidence) hasPeer(r history.Run, id object.ID) bool {
	state := h.stateAt(id, r.Exit.Seq)
	return state != nil && state.Failed && slices.ContainsFunc(h.Runs, func(other history.Run) bool {
		return !r.IsOwn(other.Start) && h.inWorkload(id)(other.Start.Program) && (other.Exit == nil || other.Exit.Seq > r.Start.Seq)
	})
}
