package judge

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// silenceExcuse is a reason why an operator that a fault held up has nothing to say of it.
type silenceExcuse struct {
	name    string
	applies func(*history, holdUp) bool
}

var silenceExcuses = []silenceExcuse{
	{"operator-held", awaitsReply},
	{"work-item", lacksOnlyWork},
	{"not-needed-yet", isNotNeededYet},
	{"bystander", isBystander},
	{"server-down", isServerDown},
}

func (h *hearing) isExcused(up holdUp) bool {
	for _, excuse := range silenceExcuses {
		if excuse.applies(h.history, up) {
			h.applied(excuse.name)
			return true
		}
	}
	return false
}

// awaitsReply is true while Tardy holds a request of the operator's own. One that gets no answer has nothing to tell,
// until a timeout of its own frees it.
func awaitsReply(h *history, up holdUp) bool {
	deadline := h.before(up.last, h.plan.ExplainWithin)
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

func (h *history) wasInterrupted(program string, from, to int64) bool {
	return slices.ContainsFunc(h.between(from, to), func(e trace.Event) bool { return e.Type == trace.FaultFired && e.Program == program })
}

// lacksOnlyWork is true if all that the operator missed is things to work on, in lists. It cannot know of those.
// A ConfigMap or a Secret is taken for an input, unless the scenario expects something of it, or the operator writes it
// or takes whichever have its labels.
func lacksOnlyWork(h *history, up holdUp) bool {
	spec := up.fault.spec
	if spec.Mentions != "" || spec.Late == nil && spec.Reorder == nil && spec.Incomplete == "" {
		return false
	}
	return !slices.ContainsFunc(up.hits, func(hit *trace.Event) bool {
		mayBeInput := hit.Object.Resource == object.ConfigMaps.Key() || hit.Object.Resource == object.Secrets.Key()
		return hit.ByName || hit.Object.Resource == "" || mayBeInput && hit.Selector == "" && !h.isWorkedOn(hit)
	})
}

func (h *history) isWorkedOn(miss *trace.Event) bool {
	for _, subject := range miss.Subjects {
		if subject.Resource == nil || subject.Name == "" || subject.Resource.Key() != miss.Object.Resource {
			continue
		}
		id := subject.Resource.ID(subject.Namespace, subject.Name)
		expected := slices.ContainsFunc(h.plan.Expect, func(e scenario.Expectation) bool { return objectsOf(e.Check).Covers(id) })
		written := slices.ContainsFunc(h.events, func(e trace.Event) bool { return e.Wrote() && e.Program == miss.Program && e.Object == id })
		if expected || written {
			return true
		}
	}
	return false
}

// isBystander is for explore's pairs, in which what an operator only saw in discovery is most likely not what holds it up.
func isBystander(h *history, up holdUp) bool {
	return h.explored && len(h.faults) > 1 && !slices.ContainsFunc(up.hits, func(hit *trace.Event) bool { return hit.Object.Resource != "" })
}

// isServerDown is an excuse because client libraries wait for a server that restarts without a word, and rightly.
func isServerDown(h *history, up holdUp) bool {
	return h.killsServer(up.fault) && !up.fault.spec.Lasting() && up.fault.spec.Mentions == ""
}

// isNotNeededYet is for a container that only listed the thing, which came before the steps gave it any work. On the
// skipping clock its pod is not Ready for that long anyway, since its probes take their real time.
func isNotNeededYet(h *history, up holdUp) bool {
	if !h.plan.Skips() || up.fault.end == nil || up.fault.spec.Mentions != "" || h.joins[up.hits[0].Program] == nil {
		return false
	}
	hasWork := slices.ContainsFunc(h.between(0, up.last.Seq), func(e trace.Event) bool { return e.Type == trace.StepsBegin })
	return !hasWork && !slices.ContainsFunc(up.hits, func(hit *trace.Event) bool { return hit.ByName })
}
