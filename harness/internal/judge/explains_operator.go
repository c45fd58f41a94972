package judge

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// holdUp is what one fault did to one operator.
type holdUp struct {
	fault *history.Fault
	hits  []*trace.Event
	// last is the end of the fault, or else of the trial. stuck is for how long the fault had held things up by then.
	last  *trace.Event
	stuck time.Duration
}

// silentOperators finds operators, init containers and Jobs that a fault held up for long, and that did not say so.
func silentOperators(h *judging) []suspicion {
	var found []suspicion
	for _, operator := range h.longRunning() {
		s, isSilent := h.silenceOf(operator)
		if isSilent {
			found = append(found, s)
		}
	}
	return found
}

func (h *judging) silenceOf(operator string) (suspicion, bool) {
	var long, brief, each []demand
	var longest holdUp
	var until int64
	var hasUse bool
	for _, up := range h.holdUps(operator) {
		whole := demand{fault: up.fault, subjects: subjectsOf(up.fault, up.last.Seq)}
		if up.stuck < h.Plan.ExplainWithin || !h.couldKnow(up) {
			brief = append(brief, whole)
			continue
		}
		long = append(long, whole)
		wanted := h.unanswered(up.fault, operator, 0, h.before(up.last, h.Plan.ExplainWithin))
		each = append(each, wanted...)
		hasUse = hasUse || len(wanted) > 0 && (len(up.hits) > 1 || up.hits[0].Verb != "list")
		until = max(until, up.last.Seq)
		if up.stuck >= longest.stuck {
			longest = up
		}
	}
	if len(long) == 0 {
		return suspicion{}, false
	}
	said := h.saidBetween(only(operator), 0, until)
	heard := said
	if !hasUse {
		// One that only listed or discovered, or did not try a failed list again, may have no use for the thing. So it
		// will do if any operator explains.
		heard = h.saidBetween(h.IsLongRunning, 0, until)
	}
	// Of several faults it must name one, which need not be the one that lasted.
	missing := unmet(heard, slices.Concat(long, brief), each)
	if len(missing) == 0 {
		return suspicion{}, false
	}
	words := "nothing"
	if len(said) > 0 {
		words = quote(said[len(said)-1].Text)
	}
	s := suspicion{timing: longest.last, starved: h.hadNoTimeToSpeak(longest)}
	// What an operator only listed may not be what it waits for, and one that recovers has done no harm by its silence.
	s.isMinor = h.Header.Explored && (missing[0].asked == "" || h.isInOrder())
	s.program = operator
	s.cause = missing[0].asked
	s.message = fmt.Sprintf("%s was held up for %s and last said %s, %s", operator, tenths(longest.stuck), words, complaint(said, missing))
	return s, true
}

func (h *evidence) holdUps(operator string) []holdUp {
	var all []holdUp
	for _, f := range h.Faults {
		last, since := f.End, f.HeldUpSince
		if last == nil {
			last, since = h.end(), h.HeldUpSince()
		}
		// An operator that cannot start, or is not running, can say nothing.
		hits := slices.DeleteFunc(f.HitsBy(operator, last.Seq), func(hit *trace.Event) bool { return !h.IsRunning(operator, hit.Seq) })
		// An init container or a Job that has ended is not held up, and is judged by its exit.
		hasEnded := !h.Roles.IsOperator(operator) && !h.IsRunning(operator, last.Seq)
		if len(hits) > 0 && isExplainable(f, last.Seq) && !hasEnded {
			all = append(all, holdUp{fault: f, hits: hits, last: last, stuck: max(0, last.At-max(hits[0].At, since))})
		}
	}
	return all
}

// hadNoTimeToSpeak is false for an operator that asked again, since that one got as far as it would have on any machine.
func (h *evidence) hadNoTimeToSpeak(up holdUp) bool {
	first := up.hits[0]
	askedAgain := slices.ContainsFunc(up.hits[1:], func(hit *trace.Event) bool { return hit.ByName && hit.Asked() == first.Asked() })
	return !askedAgain && h.Losses.Starved(h.Plan.ExplainWithin, up.last.At-up.stuck, up.last.At)
}

// before returns the Seq of the last event that is at least the duration earlier than the event.
func (h *evidence) before(event *trace.Event, duration time.Duration) int64 {
	i, _ := slices.BinarySearchFunc(h.events, event.At-duration, func(e trace.Event, at time.Duration) int { return cmp.Compare(e.At, at) })
	return h.events[min(i, len(h.events)-1)].Seq
}
