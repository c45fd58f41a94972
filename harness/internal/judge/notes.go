package judge

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// noteHarness passes on what Tardy said of its own work.
func (h *hearing) noteHarness() {
	for event := range h.of(trace.Note) {
		h.notef("%s", event.Message)
	}
	for _, refusal := range h.refusalsAt(h.end().Seq) {
		h.notef("%s", refusal.Message)
	}
}

// noteRecoveries points out the errors that look guilty in a log and did no harm.
func (h *hearing) noteRecoveries() {
	end := h.end()
	converged := h.isOn(converges) && !h.hasFound(converges) && len(h.doubts) == 0 && !end.TimedOut
	if !converged || len(h.plan.Expect) == 0 || h.lastingAt(end.Seq) {
		return
	}
	for _, f := range h.faults {
		for _, operator := range h.roles.With(plan.Operator) {
			misses := slices.DeleteFunc(f.hitsBy(operator, end.Seq), func(hit *trace.Event) bool { return !hit.ByName })
			if len(misses) > 0 && f.end != nil {
				h.notef("%s ran into %q %s, and recovered once it ended", operator, f.spec, times(len(misses)))
			}
		}
	}
}
