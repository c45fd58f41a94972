package judge

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// A program has been waiting if it repeated a request for keptAsking, or if it kept one open or slept for keptOpen.
// Time that was lost to the machine does not count, and the mere passing of time never does.
const (
	keptAsking = 150 * time.Millisecond
	keptOpen   = 400 * time.Millisecond
	// discoveryTries is more than client libraries read one discovery document for a single command.
	discoveryTries = 8
)

// requestsOf returns those of a run that has ended.
func (h *evidence) requestsOf(r history.Run) []*trace.Event {
	var requests []*trace.Event
	events := h.between(r.Start.Seq, r.Exit.Seq)
	for i := range events {
		if events[i].Type == trace.Request && r.IsOwn(&events[i]) {
			requests = append(requests, &events[i])
		}
	}
	return requests
}

// retried reports whether one of the requests, or of their misses, was made again after a pause.
func (h *evidence) retried(r history.Run, requests []*trace.Event) bool {
	first := map[string]time.Duration{}
	tries := map[string]int{}
	for _, request := range requests {
		asked := request.Asked()
		if tries[asked] == 0 {
			first[asked] = request.At
		}
		tries[asked]++
		if h.Had(first[asked], request.At) < keptAsking {
			continue
		}
		// After each 404, kubectl looks at the namespace to word its error. That is no waiting, even if the namespace is terminating.
		reply := h.replies[cmp.Or(request.Request, request.Seq)]
		mayBeAside := request.Verb == "get" && request.Object.Resource == object.Namespaces.Key() && reply != nil && reply.Succeeded()
		isRepeat := request.Object.Resource != "" || tries[asked] >= discoveryTries
		if isRepeat && !mayBeAside || h.slept(r, first[asked], request.At) >= keptAsking {
			return true
		}
	}
	return false
}

// isOpen reports whether the request was a watch, or was still without its answer, when the run ended.
func (h *evidence) isOpen(request *trace.Event) bool {
	reply := h.replies[request.Seq]
	return reply == nil || reply.Code == 0 || reply.Succeeded() && request.Verb == "watch"
}

func (h *evidence) slept(r history.Run, from, to time.Duration) time.Duration {
	var total time.Duration
	for sample := range h.of(trace.Load) {
		if sample.Load != nil && sample.At > from && sample.At <= to {
			total += sample.Load.Slept[r.Start.Program]
		}
	}
	return total
}

// wasWaiting reports whether the run was waiting for something when it ended.
func (h *evidence) wasWaiting(r history.Run) bool {
	return h.awaited(r) != nil || h.slept(r, r.Start.At, r.Exit.At) >= keptOpen
}

// awaited returns the request that shows what the run was waiting for when it ended, or nil: the last one that was
// open, or that it had made before.
func (h *evidence) awaited(r history.Run) *trace.Event {
	var last *trace.Event
	made := map[string]bool{}
	for _, request := range h.requestsOf(r) {
		isDiscovery := request.Object.Resource == ""
		// After a 404, kubectl looks at the namespace to word its error.
		isAside := last != nil && request.Verb == "get" && request.Object == object.Namespaces.ID("", last.Object.Namespace)
		if h.isOpen(request) || made[request.Asked()] && !isDiscovery && !isAside {
			last = request
		}
		made[request.Asked()] = true
	}
	return last
}

// describeWait says what a run was doing when it ended, or is "".
func (h *evidence) describeWait(r history.Run) string {
	request := h.awaited(r)
	switch {
	case request == nil:
		return ""
	case !h.isOpen(request):
		return "repeating " + request.Asked()
	case request.Verb == "watch":
		return "watching " + request.Object.String()
	}
	return "waiting for the reply to " + request.Asked()
}

// wasPatient reports whether a gate waited for the fault to end, as opposed to being slow to give up.
func (h *evidence) wasPatient(g gate, f *history.Fault) bool {
	requests := h.requestsOf(g.Run)
	own := slices.DeleteFunc(f.HitsBy(g.step.Name, g.Exit.Seq), func(hit *trace.Event) bool { return hit.Seq < g.Start.Seq })
	since := max(f.Hits[0].At, g.Start.At)
	keptOpenFor := func(request *trace.Event) bool {
		isMissed := len(own) == 0 || h.missed[request.Seq] || slices.ContainsFunc(own, func(hit *trace.Event) bool { return request.Object.Covers(hit.Object) })
		return isMissed && h.isOpen(request) && h.Had(max(since, request.At), g.Exit.At) >= keptOpen
	}
	switch {
	case slices.ContainsFunc(requests, keptOpenFor):
		return true
	case len(own) > 0:
		return h.retried(g.Run, own)
	}
	// The fault hit somebody whom the gate was waiting for.
	return h.retried(g.Run, requests) || h.slept(g.Run, since, g.Exit.At) >= keptOpen
}

// leaseWait says which Leases operators were waiting for at an event, as the end of a sentence.
func (h *evidence) leaseWait(seq int64) string {
	leases := history.NewLeases()
	for _, e := range h.between(0, seq) {
		leases.Observe(e)
	}
	var text string
	for _, operator := range h.Roles.With(plan.Operator) {
		lease := leases.Waiting(operator)
		if lease != "" {
			text += fmt.Sprintf("; %s is waiting for %s", operator, lease)
		}
	}
	return text
}
