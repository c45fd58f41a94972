package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// noteHarness passes on what Tardy said of its own work.
func (h *judging) noteHarness() {
	for event := range h.of(trace.Note) {
		h.notef("%s", event.Message)
	}
	for _, refusal := range h.refusalsAt(h.end().Seq) {
		h.notef("%s", refusal.Message)
	}
}

// noteRecoveries points out the errors that look guilty in a log and did no harm.
func (h *judging) noteRecoveries() {
	end := h.end()
	converged := h.isOn(converges) && !h.hasFound(converges) && len(h.doubts) == 0 && !end.TimedOut
	if !converged || len(h.Plan.Expect) == 0 || h.LastingAt(end.Seq) {
		return
	}
	for _, f := range h.Faults {
		for _, operator := range h.Roles.With(plan.Operator) {
			misses := slices.DeleteFunc(f.HitsBy(operator, end.Seq), func(hit *trace.Event) bool { return !hit.ByName })
			if len(misses) > 0 && f.End != nil {
				h.notef("%s ran into %q %s, and recovered once it ended", operator, f.Spec, times(len(misses)))
			}
		}
	}
}

// whyItPasses is for a trial with a fault that never ends, whose pass would otherwise be a surprise.
func (h *judging) whyItPasses() []string {
	var reasons []string
	for _, f := range h.Faults {
		if !f.Spec.Lasting() || !f.OnDuring(h.end().Seq, h.end().Seq) {
			continue
		}
		i := slices.IndexFunc(h.outcome.Explained, func(e result.Explanation) bool { return e.Fault == f.Spec.String() })
		why := "and no step, check or workload was held up by it at the end"
		switch {
		case !h.isHeldUp():
		case i >= 0:
			why = fmt.Sprintf("so it is enough that %s said %s", h.outcome.Explained[i].Program, quote(h.outcome.Explained[i].Message))
		case h.failedGate() != nil:
			why = "so it is no finding that " + exited(h.failedGate())
		default:
			why = "so the programs did not have to converge"
		}
		reasons = append(reasons, fmt.Sprintf("the fault %q never ends, %s", f.Spec, why))
	}
	return reasons
}

// isHeldUp reports whether a step has failed, or an expectation or a workload is not in order at the end.
func (h *evidence) isHeldUp() bool {
	failing := map[string]bool{}
	for _, e := range h.events {
		if e.Type == trace.StepEnd || e.Type == trace.Workload || e.Type == trace.Check && strings.HasPrefix(e.Check, "expect") {
			failing[e.Check+e.Object.String()] = e.Failed
		}
	}
	return slices.Contains(slices.Collect(maps.Values(failing)), true) || h.failedGate() != nil
}

// failedGate returns the exit of the first gate that failed, or nil.
func (h *evidence) failedGate() *trace.Event {
	for _, g := range h.findGates() {
		if g.Exit.Code != 0 {
			return g.Exit
		}
	}
	return nil
}
