package judge

import (
	"cmp"
	"fmt"
	"math"

	"github.com/tardy/tardy/harness/internal/base/testlog"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// TestFails is the rule that a failing test breaks.
const TestFails = "test-fails"

// failingTests go by the exit status alone. A finding's id has the test's name and not its line, which any edit moves.
func failingTests(h *judging) []suspicion {
	var found []suspicion
	for _, i := range h.Plan.Tests() {
		step := h.Plan.Steps[i]
		g, hasRun := h.lastRunOf(step.Name, math.MaxInt64)
		if !hasRun || step.StopAt != nil || g.Exit.Code == 0 && !g.Exit.TimedOut {
			continue
		}
		s := suspicion{timing: g.Exit, program: step.Name, object: cmp.Or(step.Only, step.Name)}
		name := fmt.Sprintf("the test %q", s.object)
		if step.Only == "" {
			name = step.Name
		}
		lines, printed := trace.Output(h.events, step.Name)
		assertion, isKnown := testlog.Failure(lines)
		gaveUp := g.Exit
		switch {
		case isKnown:
			gaveUp = printed[assertion.Line]
			s.message = fmt.Sprintf("%s fails at %s: %s", name, assertion.Place, quote(assertion.Words))
			s.object = cmp.Or(assertion.SuiteNode, s.object)
		case g.Exit.TimedOut:
			s.message = fmt.Sprintf("%s was still running after %s", name, step.Timeout)
		default:
			s.message = name + " fails: " + exited(g.Exit)
		}
		s.run = h.exposedToLoad(g.Run, gaveUp)
		if h.LastingAt(g.Exit.Seq) {
			h.notef("%s, which is no finding under a fault that never ends", s.message)
		} else {
			found = append(found, s)
		}
	}
	return found
}

// exposedToLoad returns the part of a test's run in which a busy machine could have made it give up. That leaves out its suite's
// setup and its cleanup. It is nil if a fault was still in the way, since no machine would then have been fast enough.
func (h *evidence) exposedToLoad(r history.Run, gaveUp *trace.Event) *history.Run {
	start, exit := *r.Start, *r.Exit
	exit.At = gaveUp.At
	for _, f := range h.Faults {
		if !f.FiredBefore(gaveUp.Seq) {
			continue
		} else if f.EndSeq() > gaveUp.Seq {
			return nil
		}
		start.At = max(start.At, f.Hits[0].At)
	}
	r.Start, r.Exit = &start, &exit
	return &r
}
