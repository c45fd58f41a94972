// Package judge reads a plan and its trace, and says what went wrong. A judge is a set of named rules. What a rule
// suspects becomes a finding, unless an excuse applies or the trace casts doubt on it.
package judge

import (
	"fmt"
	"slices"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Outcome is what the judges make of a trial.
type Outcome struct {
	Verdict  result.Verdict
	Findings []result.Finding
	// Reasons say why the verdict is what it is, where the findings do not.
	Reasons []string
	Notes   []string
	// Doubts say why a trial that other judges found something in does not show that the programs converge.
	Doubts []string
	// Excuses are the notes about gates that failed, and were right to.
	Excuses []string
	// Rules names the excuses and the doubts that applied.
	Rules []string
	// Starved says that the machine's load is among the doubts.
	Starved   bool
	Known     *result.Known
	Explained []result.Explanation
	Restarts  []result.Restart
}

// hearing is the judging of one trial.
type hearing struct {
	*history
	outcome Outcome
	// doubts are the reasons why the trial proves less than it seems to.
	doubts []string
}

// Trial judges a whole trace.
func Trial(p *plan.Plan, events []trace.Event) Outcome {
	h := &hearing{history: read(p.Scaled(), events)}
	h.noteHarness()
	h.applyRules()
	h.noteRecoveries()
	unfired := h.doubtTrial()
	h.outcome.Explained = h.explanations()
	h.outcome.Restarts = h.operatorExits()
	if len(p.KnownFailure) > 0 {
		h.decideKnown(unfired)
	} else {
		h.decide()
	}
	return h.outcome
}

func (h *hearing) applyRules() {
	for _, r := range rules {
		if !h.isOn(r.judge) {
			continue
		}
		for _, s := range r.suspect(h) {
			s.Judge = r.judge
			s.Rule = r.name
			h.weigh(s)
		}
	}
}

func (h *hearing) isOn(judge string) bool {
	on, set := h.plan.Judges[judge]
	return on || !set
}

// weigh makes a finding of a suspicion, or else a doubt.
func (h *hearing) weigh(s suspicion) {
	for _, d := range doubts {
		why := d.about(h.history, s)
		if why != "" {
			h.doubt(d.name, fmt.Sprintf("%s; but %s", s.Message, why))
			h.outcome.Starved = h.outcome.Starved || d.isLoad
			return
		}
	}
	finding := s.WithID()
	isSame := func(other result.Finding) bool { return other.ID == finding.ID || other.Message == finding.Message }
	if !slices.ContainsFunc(h.outcome.Findings, isSame) {
		h.outcome.Findings = append(h.outcome.Findings, finding)
	}
}

func (h *hearing) decide() {
	switch {
	case len(h.outcome.Findings) > 0:
		h.outcome.Verdict = result.Fail
		if !h.hasFound(converges) {
			h.outcome.Doubts = h.doubts
		}
	case len(h.doubts) > 0:
		h.outcome.Verdict = result.Inconclusive
		h.outcome.Reasons = h.doubts
	default:
		h.outcome.Verdict = result.Pass
		h.outcome.Reasons = h.whyItPasses()
	}
}

func (h *hearing) hasFound(judge string) bool {
	return slices.ContainsFunc(h.outcome.Findings, func(f result.Finding) bool { return f.Judge == judge })
}

// applied records the name of an excuse or a doubt.
func (h *hearing) applied(rule string) { addOnce(&h.outcome.Rules, rule) }

func (h *hearing) doubt(rule, reason string) {
	h.applied(rule)
	addOnce(&h.doubts, reason)
}

func (h *hearing) notef(format string, args ...any) {
	addOnce(&h.outcome.Notes, fmt.Sprintf(format, args...))
}

func addOnce(list *[]string, item string) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}
