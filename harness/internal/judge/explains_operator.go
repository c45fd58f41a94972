package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/record/trace"
)

// holdUp is what one fault did to one operator.
type holdUp struct {
	fault *faultHistory
	hits  []*trace.Event
	// last is the end of the fault, or else of the trial. By then the expectations had been unmet for stuck.
	last  *trace.Event
	stuck time.Duration
}

// silentOperators finds operators, init containers and Jobs that a fault held up for long, and that did not say so.
func silentOperators(h *hearing) []suspicion {
	var found []suspicion
	for _, operator := range h.residents() {
		s, isSilent := h.silenceOf(operator)
		if isSilent {
			found = append(found, s)
		}
	}
	return found
}

func (h *hearing) silenceOf(operator string) (suspicion, bool) {
	var long, brief, each []demand
	var longest holdUp
	var until int64
	for _, up := range h.holdUps(operator) {
		whole := demand{fault: up.fault, subjects: up.fault.subjects(up.last.Seq)}
		if up.stuck < h.plan.ExplainWithin || h.isExcused(up) {
			brief = append(brief, whole)
			continue
		}
		long = append(long, whole)
		each = append(each, h.unanswered(up.fault, operator, 0, h.before(up.last, h.plan.ExplainWithin))...)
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
	if len(each) == 0 {
		// One that only listed or discovered may have no use for the thing, so it will do if any operator explains.
		heard = h.saidBetween(h.isResident, 0, until)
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
	s.Program = operator
	s.Cause = missing[0].asked
	s.Message = fmt.Sprintf("%s was held up for %s and last said %s, %s", operator, tenths(longest.stuck), words, complaint(said, missing))
	return s, true
}

func (h *history) holdUps(operator string) []holdUp {
	var all []holdUp
	for _, f := range h.faults {
		last := cmp.Or(f.end, h.end())
		// An operator that cannot start, or is not running, can say nothing.
		hits := slices.DeleteFunc(f.hitsBy(operator, last.Seq), func(hit *trace.Event) bool { return !h.isRunning(operator, hit.Seq) })
		// An init container or a Job that has ended is not held up, and is judged by its exit.
		hasEnded := !h.roles.IsOperator(operator) && !h.isRunning(operator, last.Seq)
		if len(hits) > 0 && f.explainable(last.Seq) && !hasEnded {
			all = append(all, holdUp{fault: f, hits: hits, last: last, stuck: h.stuckFor(hits[0], last)})
		}
	}
	return all
}

// hadNoTimeToSpeak is false for an operator that asked again, since that one got as far as it would have on any machine.
func (h *history) hadNoTimeToSpeak(up holdUp) bool {
	first := up.hits[0]
	askedAgain := slices.ContainsFunc(up.hits[1:], func(hit *trace.Event) bool { return hit.ByName && hit.Asked() == first.Asked() })
	return !askedAgain && h.losses.Starved(h.plan.ExplainWithin, up.last.At-up.stuck, up.last.At)
}

func (h *history) isRunning(program string, seq int64) bool {
	return slices.ContainsFunc(h.runs, func(r run) bool {
		return r.start.Program == program && r.start.Seq < seq && (r.exit == nil || r.exit.Seq > seq)
	})
}

// before returns the Seq of the last event that is at least the duration earlier than the event.
func (h *history) before(event *trace.Event, duration time.Duration) int64 {
	i, _ := slices.BinarySearchFunc(h.events, event.At-duration, func(e trace.Event, at time.Duration) int { return cmp.Compare(e.At, at) })
	return h.events[min(i, len(h.events)-1)].Seq
}

// stuckFor returns for how long, at the time of last, expect had been unmet or a workload unavailable since the miss. The harness's own steps
// start the clock anew, for the operator may have had nothing to do before them.
func (h *history) stuckFor(miss, last *trace.Event) time.Duration {
	since := miss.At
	failing := map[string]bool{}
	for _, event := range h.between(0, last.Seq) {
		switch {
		case event.Type == trace.Workload, event.Type == trace.Check && (strings.HasPrefix(event.Check, "expect") || event.Check == trace.SameEnd):
			what := cmp.Or(event.Check, event.Object.String())
			if len(failing) == 0 {
				since = max(since, event.At)
			}
			failing[what] = true
			if !event.Failed {
				delete(failing, what)
			}
		case event.Type == trace.StepBegin && h.plan.ChangesCluster(event.Check):
			since = max(since, event.At)
		}
	}
	if len(failing) == 0 {
		return 0
	}
	return last.At - since
}
