package judge

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// probedUnderFault is an excuse because a restart is what a liveness probe is for.
func probedUnderFault(h *history, r run) string {
	faults := h.faultsThatHit(r)
	if r.exit.Probe == "" || len(faults) == 0 {
		return ""
	}
	return fmt.Sprintf("its %s failed under the fault %q", strings.ToLower(r.exit.Probe), faults[0].spec)
}

// unreachable is how clients say that what they call is not up.
var unreachable = mention.Connection("the connection",
	"no such host", "could not resolve", "failed calling webhook", "no endpoints", "no matches for kind", "unable to handle the request")

// dependencyAway is for a container that crashed while something it needs was not up yet, and said so. Kubernetes starts
// pods in any order, so that happens without any fault too.
func dependencyAway(h *history, r run) string {
	join := h.joins[r.start.Program]
	if join == nil || slices.Contains(h.end().Unavailable, join.Object) {
		return ""
	}
	said := lastMessages(r.exit)
	names := func(subjects ...mention.Subject) bool {
		return slices.ContainsFunc(said, func(m mention.Message) bool { return m.Explains(subjects...) })
	}
	for _, program := range h.residents() {
		other := h.joins[program]
		if other != nil && other.Object != join.Object && h.wasAway(other.Object, r) && names(append(slices.Clone(other.Subjects), unreachable)...) {
			return fmt.Sprintf("%s was not available, and it said what it lacked", other.Object)
		}
	}
	if h.hasPeer(r, join.Object) && names(unreachable) {
		return "another container of its workload was not up yet, and it said what it lacked"
	}
	catalog := object.NewCatalog(object.Builtin())
	for _, request := range h.requestsOf(r) {
		reply := h.replies[request.Seq]
		failed := reply != nil && reply.Code >= http.StatusBadRequest && request.Object.Resource != ""
		if failed && h.cameLater(request, r) && names(mention.Object(catalog.Get(request.Object.Resource), request.Object), unreachable) {
			return fmt.Sprintf("it said that it could not %s, which it could later", request.Asked())
		}
	}
	return ""
}

// wasAway reports whether the workload was unavailable, or still to come, at some time during the run. Its status lags
// behind a container that has been killed or paused.
func (h *history) wasAway(id object.ID, r run) bool {
	before := h.stateAt(id, r.start.Seq)
	last := h.stateAt(id, r.exit.Seq)
	isToCome := last == nil && h.stateAt(id, h.end().Seq) != nil
	wasStopped := slices.ContainsFunc(h.between(r.start.Seq, r.exit.Seq), func(e trace.Event) bool {
		return (e.Type == trace.Exit || e.Type == trace.FaultFired) && h.inWorkload(id)(e.Program)
	})
	return before != last || last != nil && last.Failed || isToCome || wasStopped
}

// hasPeer reports whether the workload was still coming up, with another container or replica beside the run or after it.
func (h *history) hasPeer(r run, id object.ID) bool {
	state := h.stateAt(id, r.exit.Seq)
	return state != nil && state.Failed && slices.ContainsFunc(h.runs, func(other run) bool {
		return !r.isOwn(other.start) && h.inWorkload(id)(other.start.Program) && (other.exit == nil || other.exit.Seq > r.start.Seq)
	})
}

// cameLater reports whether the same request succeeded after the run.
func (h *history) cameLater(request *trace.Event, r run) bool {
	return slices.ContainsFunc(h.between(r.exit.Seq, h.end().Seq), func(e trace.Event) bool {
		return e.Succeeded() && e.Program == request.Program && e.Asked() == request.Asked()
	})
}
