package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

func unmetExpectations(h *hearing) []suspicion {
	end := h.end()
	if len(end.Unmet) == 0 || h.hasExcusedGate() {
		return nil
	}
	cause := h.causeOf(h.roles.IsOperator, 0, end.Seq)
	var found []suspicion
	for _, unmet := range end.Unmet {
		check := h.expectationThatFound(unmet)
		s := suspicion{timing: end, awaited: objectsOf(check)}
		s.Object, s.Field = about(check)
		s.Cause = cause
		s.Message = unmet + h.leaseWait(end.Seq)
		found = append(found, s)
	}
	return found
}

func (h *history) expectationThatFound(message string) scenario.Check {
	var paths []string
	for state := range h.of(trace.Check) {
		if state.Message == message {
			paths = append(paths, state.Check)
		}
	}
	for i, expectation := range h.plan.Expect {
		if slices.Contains(paths, plan.Index("expect", i)) {
			return expectation.Check
		}
	}
	return scenario.Check{}
}

func hangingGates(h *hearing) []suspicion {
	var found []suspicion
	for _, g := range h.unexcusedGates() {
		if !g.exit.TimedOut {
			continue
		}
		words := "without a word"
		if lastWords(g.exit) != "" {
			words = "having last said " + quote(lastWords(g.exit))
		}
		doing := cmp.Or(h.describeWait(g.run), "running")
		found = append(found, h.suspectExit(g.run, fmt.Sprintf("%s hangs: it was still %s after %s, %s%s", g.step.Name, doing, g.step.Timeout, words, h.leaseWait(g.exit.Seq))))
	}
	return found
}

func failingGates(h *hearing) []suspicion {
	var found []suspicion
	for _, g := range h.unexcusedGates() {
		if !g.exit.TimedOut && g.step.Outcome != scenario.Fails && !h.lastingAt(g.exit.Seq) {
			found = append(found, h.suspectExit(g.run, exited(g.exit)+h.leaseWait(g.exit.Seq)))
		}
	}
	return found
}

// gatesThatHadToSucceed finds those that failed under a lasting fault, as any other gate may.
func gatesThatHadToSucceed(h *hearing) []suspicion {
	var found []suspicion
	for _, g := range h.unexcusedGates() {
		if !g.exit.TimedOut && g.step.Outcome == scenario.Succeeds && h.lastingAt(g.exit.Seq) {
			found = append(found, h.suspectExit(g.run, exited(g.exit)+", but its outcome must be success whatever the faults"))
		}
	}
	return found
}

func (h *history) suspectExit(r run, message string) suspicion {
	s := suspicion{timing: r.exit, run: &r}
	s.Program = r.start.Program
	s.Cause = h.causeOfExit(r)
	s.Message = message
	request := h.awaited(r)
	missedByName := slices.ContainsFunc(h.openMisses(only(s.Program), r.start.Seq, r.exit.Seq), func(miss *trace.Event) bool { return miss.ByName })
	if request != nil && !missedByName {
		s.awaited = request.Object
	}
	return s
}

func unreadyOperators(h *hearing) []suspicion {
	var found []suspicion
	for _, end := range h.failedSteps() {
		if end.Check == "" && !h.hasExcusedGate() {
			s := suspicion{timing: end}
			s.Program = end.Program
			s.Cause = h.causeOf(func(program string) bool { return h.roles.Means(end.Program, program) }, 0, end.Seq)
			s.Message = end.Message + h.lastSaidIn(h.inWorkload(end.Object), end.Seq) + h.leaseWait(end.Seq)
			found = append(found, s)
		}
	}
	return found
}

// failingSteps finds the steps that Tardy could not carry out, and the gates that it could not start.
func failingSteps(h *hearing) []suspicion {
	var found []suspicion
	for _, end := range h.failedSteps() {
		if end.Check != "" {
			s := suspicion{timing: end, awaited: objectsOf(h.checkAt(end.Check + ".wait"))}
			s.Program = end.Program
			s.Object = end.Step
			s.Cause = h.causeOf(h.roles.IsOperator, 0, end.Seq)
			s.Message = end.Message + h.leaseWait(end.Seq)
			found = append(found, s)
		}
	}
	return found
}

// failedSteps leaves out, with a note, those that a lasting fault may well have stopped, and those of faults.
func (h *hearing) failedSteps() []*trace.Event {
	var failed []*trace.Event
	for end := range h.of(trace.StepEnd) {
		switch {
		case end.Message == "":
		case h.lastingAt(end.Seq) || strings.HasPrefix(end.Check, "faults"):
			h.notef("%s", end.Message)
		default:
			failed = append(failed, end)
		}
	}
	return failed
}
