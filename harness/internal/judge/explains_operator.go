package judge

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func explainsOperator(h *history, operator string, o *opinion) {
	var anyOf, each, briefer []demand
	var until int64
	var longest time.Duration
	for _, f := range h.faults {
		last := h.end()
		if f.end != nil {
			last = f.end
		}
		// An operator that cannot start, or is not running, can say nothing.
		hits := slices.DeleteFunc(f.hitsBy(operator, last.Seq), func(hit *trace.Event) bool { return !h.isRunning(operator, hit.Seq) })
		if len(hits) == 0 || !f.explainable(last.Seq) || h.silenced(f, operator) {
			continue
		}
		// In explore's pairs, what it only saw in discovery is most likely not what holds it up.
		bystander := h.explored && len(h.faults) > 1 && !slices.ContainsFunc(hits, func(hit *trace.Event) bool { return hit.Object.Resource != "" })
		if stuck := h.stuckFor(hits[0], last); stuck >= h.plan.ExplainWithin && !bystander {
			until, longest = max(until, last.Seq), max(longest, stuck)
			anyOf = append(anyOf, demand{f, f.subjects(last.Seq)})
			each = append(each, h.unanswered(f, operator, 0, h.before(last, h.plan.ExplainWithin))...)
		} else {
			briefer = append(briefer, demand{f, f.subjects(last.Seq)})
		}
	}
	if len(anyOf) == 0 {
		return
	}
	said := h.saidBetween(func(program string) bool { return program == operator }, 0, until)
	heard := said
	if len(each) == 0 {
		// One that only listed or discovered may have no use for the thing, so it will do if any operator explains.
		heard = h.saidBetween(h.plan.IsOperator, 0, until)
	}
	// Of several faults it must name one, which need not be the one that lasted.
	missing := unmet(heard, append(anyOf, briefer...), each)
	if len(missing) == 0 {
		return
	}
	words := "nothing"
	if len(said) > 0 {
		words = quote(said[len(said)-1].Text)
	}
	o.findf("%s was held up for %s and last said %s, %s", operator, longest.Truncate(time.Second/10), words, complaint(said, missing))
}

func (h *history) isRunning(program string, seq int64) bool {
	return slices.ContainsFunc(h.runs, func(r run) bool {
		return r.start.Program == program && r.start.Seq < seq && (r.exit == nil || r.exit.Seq > seq)
	})
}

// before returns the Seq of the last event that is at least the duration earlier than the event.
func (h *history) before(event *trace.Event, duration time.Duration) int64 {
	i, _ := slices.BinarySearchFunc(h.events, event.At-duration, func(e trace.Event, at time.Duration) int { return cmp.Compare(e.At, at) })
	return h.events[i].Seq
}

// stuckFor returns for how long, at the time of last, expect had been unmet since the miss. The harness's own steps
// start the clock anew, for the operator may have had nothing to do before them.
func (h *history) stuckFor(miss, last *trace.Event) time.Duration {
	since, failing := miss.At, map[string]bool{}
	for _, event := range h.between(0, last.Seq) {
		switch {
		case event.Type == trace.Check && (strings.HasPrefix(event.Check, "expect") || event.Check == trace.SameEnd):
			if len(failing) == 0 {
				since = max(since, event.At)
			}
			if failing[event.Check] = true; !event.Failed {
				delete(failing, event.Check)
			}
		case event.Type == trace.StepBegin && event.Message != "run" && event.Message != "wait":
			since = max(since, event.At)
		}
	}
	if len(failing) == 0 {
		return 0
	}
	return last.At - since
}

// saidBetween returns what a person would read of the programs: their output, and the Events and conditions that they wrote.
func (h *history) saidBetween(speaks func(program string) bool, after, until int64) []mention.Message {
	written := map[object.ID]bool{}
	for commit := range h.of(trace.Commit) {
		if speaks(commit.Program) {
			written[stored(commit.Object)] = true
		}
	}
	var said []mention.Message
	var lines []string
	flush := func() { said, lines = append(said, mention.Lines(lines)...), nil }
	for _, event := range h.between(after, until) {
		switch {
		case event.Type == trace.Log && speaks(event.Program) && strings.TrimSpace(event.Message) != "":
			lines = append(lines, event.Message)
		case event.Type == trace.KubeEvent && written[event.Object]:
			flush()
			said = append(said, mention.Message{Text: event.Message, Alarming: event.Failed})
		case event.Type == trace.Conditions && written[event.Object]:
			flush()
			for _, condition := range event.Conditions {
				said = append(said, mention.Condition(condition))
			}
		}
	}
	flush()
	return said
}

// stored returns the object as the cluster stores it: Events of both APIs are the same objects.
func stored(id object.ID) object.ID {
	if id.Resource == "events.events.k8s.io" {
		id.Resource = object.Events.Key()
	}
	return id
}
