// Package judge reads a plan and its trace, and says what went wrong. A judge is a set of named rules. What a rule
// suspects becomes a finding, unless an excuse applies or the trace casts doubt on it.
package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Outcome is what the judges make of a trial.
type Outcome struct {
	Verdict result.Verdict
	// Warnings are true, and probably harmless.
	Findings, Warnings []result.Finding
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

// judging is what the judges have made of one trial so far.
type judging struct {
	*evidence
	outcome Outcome
	// doubts are the reasons why the trial proves less than it seems to.
	doubts []string
}

// Trial judges a whole trace.
func Trial(p *plan.Plan, events []trace.Event) Outcome {
	h := &judging{evidence: read(p.Scaled(), events)}
	h.noteHarness()
	h.applyRules()
	// That a program did not explain matters less than what went wrong.
	slices.SortStableFunc(h.outcome.Findings, func(a, b result.Finding) int {
		return cmp.Compare(strconv.FormatBool(a.Judge == explains), strconv.FormatBool(b.Judge == explains))
	})
	h.noteReruns()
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

func (h *judging) applyRules() {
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

func (h *judging) isOn(judge string) bool {
	on, set := h.Plan.Judges[judge]
	return on || !set
}

// weigh makes a finding of a suspicion, or else a warning or a doubt.
func (h *judging) weigh(s suspicion) {
	if s.mayRecover && h.wasOnlySlow() {
		s.isMinor = true
		s.Message += "; it recovers after " + result.Length(h.end().Followed)
	}
	isWarning := s.isMinor && !h.Header.Strict
	for _, d := range doubts {
		why := d.about(h.evidence, s)
		switch {
		case why == "":
			continue
		case !isWarning:
			h.doubt(d.name, fmt.Sprintf("%s; but %s", s.Message, why))
			h.outcome.Starved = h.outcome.Starved || d.isLoad
		}
		return
	}
	list := &h.outcome.Findings
	if isWarning {
		list = &h.outcome.Warnings
	}
	finding := s.WithID()
	if !slices.ContainsFunc(*list, func(other result.Finding) bool { return other.ID == finding.ID || other.Message == finding.Message }) {
		*list = append(*list, finding)
	}
}

// wasOnlySlow reports whether a trial of explore's recovered soon after a limit that the user never set.
func (h *evidence) wasOnlySlow() bool {
	end := h.end()
	return h.Header.Explored && h.Plan.RecoverWithin == 0 && end.Recovered && end.Followed < plan.OnlySlow
}

func (h *judging) decide() {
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

func (h *judging) hasFound(judge string) bool {
	return slices.ContainsFunc(h.outcome.Findings, func(f result.Finding) bool { return f.Judge == judge })
}

// applied records the name of an excuse or a doubt.
func (h *judging) applied(rule string) { addOnce(&h.outcome.Rules, rule) }

func (h *judging) doubt(rule, reason string) {
	h.applied(rule)
	addOnce(&h.doubts, reason)
}

func (h *judging) notef(format string, args ...any) {
	addOnce(&h.outcome.Notes, fmt.Sprintf(format, args...))
}

func addOnce(list *[]string, item string) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}
