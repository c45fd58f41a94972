package judge

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// couldKnow reports whether the fault showed the operator anything that it could tell. A fault's mentions say that it does.
func (h *evidence) couldKnow(up holdUp) bool {
	spec := up.fault.Spec
	// Client libraries wait for a server that restarts without telling the program.
	isRestart := h.KillsServer(up.fault) && !spec.Lasting()
	return !h.awaitsReply(up) && (spec.Mentions != "" || !isRestart && !h.lacksOnlyWork(up))
}

// awaitsReply is true while Tardy holds a request of the operator's own. One that gets no answer has nothing to tell,
// until a timeout of its own frees it.
func (h *evidence) awaitsReply(up holdUp) bool {
	deadline := h.before(up.last, h.Plan.ExplainWithin)
	held := false
	for _, hit := range up.hits {
		if !hit.Held {
			continue
		}
		held = true
		reply := h.replies[hit.Request]
		if reply != nil && reply.Code == 0 && reply.Seq < deadline && !h.wasInterrupted(hit.Program, hit.Seq, deadline) {
			return false
		}
	}
	return held
}

func (h *evidence) wasInterrupted(program string, from, to int64) bool {
	return slices.ContainsFunc(h.between(from, to), func(e trace.Event) bool { return e.Type == trace.FaultFired && e.Program == program })
}

// lacksOnlyWork is true if all that the operator missed is things to work on, in lists. A ConfigMap or a Secret is
// taken for an input, unless the scenario expects something of it, or the operator writes it or takes whichever have its labels.
func (h *evidence) lacksOnlyWork(up holdUp) bool {
	return up.fault.Traits.Withholds && !slices.ContainsFunc(up.hits, func(hit *trace.Event) bool {
		mayBeInput := hit.Object.Resource == object.ConfigMaps.Key() || hit.Object.Resource == object.Secrets.Key()
		return hit.ByName || hit.Object.Resource == "" || mayBeInput && hit.Selector == "" && !h.isWorkedOn(hit)
	})
}

func (h *evidence) isWorkedOn(miss *trace.Event) bool {
	return slices.ContainsFunc(miss.Subjects, func(subject mention.Subject) bool {
		if subject.Resource == nil || subject.Name == "" || subject.Resource.Key() != miss.Object.Resource {
			return false
		}
		id := subject.Resource.ID(subject.Namespace, subject.Name)
		return h.Written[id] || slices.ContainsFunc(h.Plan.Expect, func(e scenario.Expectation) bool { return objectsOf(e.Check).Covers(id) })
	})
}
