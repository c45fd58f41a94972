package judge

import (
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// converges finds gates that hang or fail, steps that cannot be done, and expectations that do not come true.
func converges(h *history, o *opinion) {
	for _, unmet := range h.end().Unmet {
		if !h.excusedGate {
			o.findf("%s", unmet)
		}
	}
	for _, g := range h.gates() {
		switch excuse := h.excuse(g); {
		case excuse != "":
			o.notef("%s, which is no finding: %s", exited(g.exit), excuse)
			o.outcome.Excuses = append(o.outcome.Excuses, g.step.Name+" did not succeed, but "+excuse)
		case g.exit.TimedOut && len(g.exit.Output) == 0:
			o.findf("%s hangs: it was still running after %s, without a word", g.step.Name, g.step.Timeout)
		case g.exit.TimedOut:
			o.findf("%s hangs: it was still running after %s, having last said %s", g.step.Name, g.step.Timeout, quote(g.exit.Output[len(g.exit.Output)-1]))
		case g.exit.Code == 0, g.step.Outcome == scenario.Fails:
		case g.step.Outcome == scenario.Succeeds:
			o.findf("%s, but its outcome must be success whatever the faults", exited(g.exit))
		case !h.lastingAt(g.exit.Seq):
			o.findf("%s", exited(g.exit))
		}
	}
	for end := range h.of(trace.StepEnd) {
		switch {
		case end.Message == "":
		case h.lastingAt(end.Seq) || strings.HasPrefix(end.Check, "faults"):
			o.notef("%s", end.Message) // a lasting fault may well keep a step from being done, and a fault's steps test nothing
		default:
			o.findf("%s", end.Message)
		}
	}
	if len(o.outcome.Findings) == 0 && !h.end().TimedOut {
		noteRecoveries(h, o)
	}
}

// noteRecoveries points out the errors that look guilty in a log and did no harm.
func noteRecoveries(h *history, o *opinion) {
	for _, f := range h.faults {
		for _, operator := range h.plan.Operators {
			misses := slices.DeleteFunc(slices.Clone(f.hits), func(hit *trace.Event) bool { return hit.Program != operator.Name || !hit.ByName })
			if len(misses) > 0 && f.end != nil && len(h.plan.Expect) > 0 && !h.lastingAt(h.end().Seq) {
				o.notef("%s ran into %q %s, and recovered once it ended", operator.Name, f.spec, times(len(misses)))
			}
		}
	}
}
