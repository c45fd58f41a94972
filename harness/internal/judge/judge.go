// Package judge reads a plan and its trace, and says what went wrong. Each judge is a file, and a line in judges.
package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

var judges = map[string]func(*history, *opinion){
	"converges": converges, "explains": explains, "honest-exit": honestExit,
	"always": always, "restarts": restarts, "backs-off": backsOff, "same-end": sameEnd,
}

// Finding is one thing that a judge holds against the programs.
type Finding = result.Finding

// Outcome is what the judges make of a trial.
type Outcome struct {
	Verdict  result.Verdict
	Findings []Finding
	// Reasons say why the verdict is what it is, where the findings do not.
	Reasons []string
	Notes   []string
	// Doubts say why a trial that other judges found something in does not show that the programs converge.
	Doubts []string
	// Excuses are the notes about gates that failed, and were right to.
	Excuses   []string
	Explained []result.Explanation
	Restarts  []result.Restart
}

// opinion collects what one judge has to say.
type opinion struct {
	judge   string
	outcome *Outcome
}

func (o *opinion) findf(format string, args ...any) {
	if finding := (Finding{Judge: o.judge, Message: fmt.Sprintf(format, args...)}); !slices.Contains(o.outcome.Findings, finding) {
		o.outcome.Findings = append(o.outcome.Findings, finding)
	}
}

func (o *opinion) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(o.outcome.Notes, note) {
		o.outcome.Notes = append(o.outcome.Notes, note)
	}
}

// Trial judges a whole trace.
func Trial(p *plan.Plan, events []trace.Event) Outcome {
	h, outcome := read(p.Scaled(), events), Outcome{Verdict: result.Pass}
	h.explored = events[0].Explored
	h.excusedGate = slices.ContainsFunc(h.gates(), func(g gate) bool { return h.excuse(g) != "" })
	for event := range h.of(trace.Note) {
		outcome.Notes = append(outcome.Notes, event.Message)
	}
	var failed []string
	for _, name := range scenario.Judges() {
		if on, set := p.Judges[name]; on || !set {
			before := len(outcome.Findings)
			if judges[name](h, &opinion{name, &outcome}); len(outcome.Findings) > before {
				failed = append(failed, name)
			}
		}
	}
	outcome.Explained, outcome.Restarts = h.explanations(), h.operatorExits()
	known := slices.DeleteFunc(scenario.Judges(), func(name string) bool { return !slices.Contains(p.KnownFailure, name) })
	doubts := h.doubts()
	switch {
	case len(failed) == 0 && len(doubts) > 0:
		outcome.Verdict, outcome.Reasons = result.Inconclusive, doubts
	case slices.Equal(failed, known) && len(known) > 0:
		outcome.Reasons = []string{"the known failure of " + strings.Join(known, ", ") + " is still there"}
	case len(known) > 0:
		outcome.Verdict = result.Fail
		outcome.Reasons = []string{fmt.Sprintf("knownFailure lists [%s], but the judges that failed are [%s]; if the bug is fixed, remove it",
			strings.Join(known, ", "), strings.Join(failed, ", "))}
	case len(failed) > 0:
		outcome.Verdict = result.Fail
	}
	if len(failed) > 0 && !slices.Contains(failed, "converges") {
		outcome.Doubts = doubts
	}
	return outcome
}

// doubts returns why a trial without findings proves nothing.
func (h *history) doubts() []string {
	var doubts []string
	if h.end().TimedOut {
		doubts = append(doubts, fmt.Sprintf("the trial reached its timeout of %s; raise timeout, or shorten what it waits for", h.plan.Timeout))
	}
	for _, f := range h.faults {
		switch {
		case len(f.hits) > 0:
		case f.begin == nil:
			doubts = append(doubts, fmt.Sprintf("the fault %q never began; check its from", f.spec))
		case f.spec.Do != nil:
			doubts = append(doubts, fmt.Sprintf("the fault %q could not be carried out", f.spec))
		default:
			doubts = append(doubts, fmt.Sprintf("no program ran into the fault %q; check that it names something that a program uses while it is on", f.spec))
		}
	}
	return doubts
}
