package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

func unmetExpectations(h *judging) []suspicion {
	end := h.end()
	cause := h.causeOf(h.Roles.IsOperator, 0, end.Seq)
	var found []suspicion
	for _, unmet := range end.Unmet {
		expected := h.expectationThatFound(unmet)
		if h.hasWorkUndone() && !expected.DespiteFaults {
			continue
		}
		s := suspicion{timing: end, awaited: objectsOf(expected.Check), mayRecover: true, cause: cause}
		s.object, s.field = about(expected.Check)
		s.message = unmet + h.leaseWait(end.Seq)
		found = append(found, s)
	}
	return found
}

func (h *evidence) expectationThatFound(message string) scenario.Expectation {
	for i, expectation := range h.Plan.Expect {
		if h.first(trace.Check, func(e *trace.Event) bool { return e.Message == message && e.Check == plan.Index("expect", i) }) != nil {
			return expectation
		}
	}
	return scenario.Expectation{}
}

func hangingGates(h *judging) []suspicion {
	var found []suspicion
	for _, g := range h.unexcusedGates() {
		if !g.Exit.TimedOut {
			continue
		}
		words := "without a word"
		if lastWords(g.Exit) != "" {
			words = "having last said " + quote(lastWords(g.Exit))
		}
		doing := cmp.Or(h.describeWait(g.Run), "running")
		found = append(found, h.suspectExit(g.Run, fmt.Sprintf("%s hangs: it was still %s after %s, %s%s", g.step.Name, doing, g.step.Timeout, words, h.leaseWait(g.Exit.Seq))))
	}
	return found
}

func failingGates(h *judging) []suspicion {
	var found []suspicion
	for _, g := range h.unexcusedGates() {
		if !g.Exit.TimedOut && g.step.Outcome != scenario.Fails && !h.LastingAt(g.Exit.Seq) {
			found = append(found, h.suspectExit(g.Run, exited(g.Exit)+h.leaseWait(g.Exit.Seq)))
		}
	}
	return found
}

// gatesThatHadToSucceed finds gates with `outcome: succeeds` that failed under a lasting fault. Other gates may fail then.
func gatesThatHadToSucceed(h *judging) []suspicion {
	var found []suspicion
	for _, g := range h.unexcusedGates() {
		if !g.Exit.TimedOut && g.step.Outcome == scenario.Succeeds && h.LastingAt(g.Exit.Seq) {
			found = append(found, h.suspectExit(g.Run, exited(g.Exit)+", but its outcome must be success whatever the faults"))
		}
	}
	return found
}

func (h *evidence) suspectExit(r history.Run, message string) suspicion {
	s := suspicion{timing: r.Exit, run: &r, program: r.Start.Program, cause: h.causeOfExit(r), message: message}
	request := h.awaited(r)
	missedByName := slices.ContainsFunc(h.openMisses(only(s.program), r.Start.Seq, r.Exit.Seq), func(miss *trace.Event) bool { return miss.ByName })
	if request != nil && !missedByName {
		s.awaited = request.Object
	}
	return s
}

func unreadyOperators(h *judging) []suspicion {
	var found []suspicion
	for _, end := range h.failedSteps() {
		if end.Check == "" && !h.hasWorkUndone() {
			s := suspicion{timing: end, mayRecover: true, program: end.Program}
			s.cause = h.causeOf(func(program string) bool { return h.Roles.Means(end.Program, program) }, 0, end.Seq)
			s.message = end.Message + h.lastSaidIn(h.inWorkload(end.Object), end.Seq) + h.leaseWait(end.Seq)
			found = append(found, s)
		}
	}
	return found
}

// failingSteps finds the steps that Tardy could not carry out, and the gates that it could not start.
func failingSteps(h *judging) []suspicion {
	var found []suspicion
	for _, end := range h.failedSteps() {
		if end.Check != "" {
			s := suspicion{timing: end, awaited: objectsOf(h.checkAt(end.Check + ".wait")), mayRecover: h.Plan.IsWait(end.Check), program: end.Program}
			s.object = end.Step
			s.cause = h.causeOf(h.Roles.IsOperator, 0, end.Seq)
			s.message = end.Message + h.leaseWait(end.Seq)
			found = append(found, s)
		}
	}
	return found
}

// failedSteps returns the ends of the steps that failed. One that failed under a lasting fault, or that belongs to a
// `do` fault, only gets a note.
func (h *judging) failedSteps() []*trace.Event {
	var failed []*trace.Event
	for end := range h.of(trace.StepEnd) {
		switch {
		case end.Message == "":
		case h.LastingAt(end.Seq) || strings.HasPrefix(end.Check, "faults"):
			h.notef("%s", end.Message)
		default:
			failed = append(failed, end)
		}
	}
	return failed
}

// operatorsNotBack finds those that a fault interrupted, and that never took up their work again. Nothing else shows
// that they had any left to do.
func operatorsNotBack(h *judging) []suspicion {
	end := h.end()
	if !h.isInOrder() || !slices.ContainsFunc(h.Faults, func(f *history.Fault) bool { return len(f.Hits) > 0 }) {
		return nil
	}
	var found []suspicion
	away := h.Away()
	for _, operator := range slices.Sorted(maps.Keys(away)) {
		if !h.IsRunning(operator, end.Seq) {
			continue // its exit is judged
		}
		s := suspicion{timing: end, isMinor: true, program: operator}
		s.message = fmt.Sprintf("%s was interrupted, and did not %s again", operator, away[operator])
		found = append(found, s)
	}
	return found
}

// isInOrder reports whether the trial ended with its faults over, and with all that it waited for having come true.
func (h *evidence) isInOrder() bool {
	end := h.end()
	differs := len(end.Differences) > 0 && (len(end.Differing) == 0 || !end.Differing[0].Minor)
	return len(end.Unmet)+len(end.Unavailable) == 0 && !differs && !end.TimedOut && !h.LastingAt(end.Seq)
}
