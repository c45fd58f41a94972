package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// unexpectedExits finds operators that exit for no reason that the plan explains.
func unexpectedExits(h *judging) []suspicion {
	unexplained := map[string][]history.Run{}
	for _, r := range h.Runs {
		if !h.isRestarted(r) {
			continue
		}
		excuse, why := h.whyExited(r)
		if excuse == "" {
			unexplained[r.Exit.Program] = append(unexplained[r.Exit.Program], r)
			continue
		}
		h.applied(excuse)
		if r.Exit.Pod != "" && r.Exit.Message != "" {
			continue // its pod has gone, as pods do
		}
		h.notef("%s was restarted after it exited %d, which is expected: %s", r.Exit.Program, r.Exit.Code, why)
	}
	var found []suspicion
	for _, operator := range slices.Sorted(maps.Keys(unexplained)) {
		runs := unexplained[operator]
		// One exit that load cannot account for is enough.
		first := runs[max(0, slices.IndexFunc(runs, func(r history.Run) bool { return !h.gaveUpStarved(r) }))]
		message := exited(first.Exit)
		heading := h.panicOf(first)
		if heading != "" {
			message = fmt.Sprintf("%s exited %d with %s", operator, first.Exit.Code, quote(heading))
		}
		if len(runs) > 1 {
			message += fmt.Sprintf(" and %s more", times(len(runs)-1))
		}
		found = append(found, h.suspectExit(first, message+h.whatItLeftUnsaid(first)))
	}
	return found
}

// whatItLeftUnsaid ends the sentence about an exit without an excuse.
func (h *evidence) whatItLeftUnsaid(r history.Run) string {
	for _, c := range ownHits(h, gate{Run: r}) {
		if r.Exit.At <= c.until && isExplainable(c.fault, r.Exit.Seq) {
			return fmt.Sprintf(", after it had run into the fault %q, which it did not name", c.fault.Spec)
		}
	}
	return ", and nothing in the plan explains that"
}

// isRestarted reports whether the run is an operator's and has ended, or is an init container's and has failed.
// A Job is judged only when it ends.
func (h *evidence) isRestarted(r history.Run) bool {
	if r.Exit == nil || h.Roles[r.Exit.Program] == plan.Test {
		return false
	}
	join := h.Joins[r.Exit.Program]
	if join == nil || h.Roles.IsOperator(r.Exit.Program) {
		return h.Roles.IsOperator(r.Exit.Program)
	}
	isJudged := slices.ContainsFunc(h.gates, func(g gate) bool { return g.Exit == r.Exit })
	return r.Exit.Code != 0 && !isJudged && !strings.HasSuffix(join.Object.Resource, "jobs.batch")
}

// whyExited returns the name of the exit's excuse and the reason in words, or "".
func (h *evidence) whyExited(r history.Run) (name, reason string) {
	return h.excuse(exitExcuses, gate{Run: r}, 0)
}

// WhyExited says why an operator's exit, given by its Seq, is expected, or is "".
func WhyExited(p *plan.Plan, events []trace.Event, exit int64) string {
	h := read(p, events)
	for _, r := range h.Runs {
		if h.isRestarted(r) && r.Exit.Seq == exit {
			_, reason := h.whyExited(r)
			return reason
		}
	}
	return ""
}

// panicOf returns the heading of the Go panic that ended the run, which says more than its stack's last line.
func (h *evidence) panicOf(r history.Run) string {
	var panics mention.Panics
	for _, e := range h.between(r.Start.Seq, r.Exit.Seq) {
		if e.Type != trace.Log || !r.IsOwn(&e) {
			continue
		}
		heading := panics.Next(e.Message)
		if strings.HasPrefix(heading, "panic: ") || strings.HasPrefix(heading, "fatal error: ") {
			return heading
		}
	}
	return ""
}
