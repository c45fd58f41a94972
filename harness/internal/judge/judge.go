// Package judge reads a plan and its trace, and says what went wrong. A judge is a set of named rules. What a rule
// suspects becomes a finding, unless an excuse applies or the trace casts doubt on it.
package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// judging is what the judges have made of one trial so far.
type judging struct {
	*evidence
	outcome *Judged
	// doubts are the reasons why the trial proves less than it seems to.
	doubts []string
}

// NeedsCleanRuns reports whether a finding comes from a comparison with clean runs.
func NeedsCleanRuns(f result.Finding) bool { return f.Judge == plan.SameEnd || f.Judge == plan.NoHarm }

// Trial judges a whole trace.
func Trial(p *plan.Plan, events []trace.Event) *Judged {
	j := &Judged{Plan: p, Events: events}
	j.Judge()
	return j
}

// Judge fills in the verdict and the timeline from the plan and the events. It replaces what an earlier call has said.
func (j *Judged) Judge() {
	h := &judging{evidence: read(j.Plan.Scaled(), j.Events), outcome: j}
	j.Findings, j.Warnings, j.Known, j.Starved = []result.Finding{}, nil, nil, false
	j.Reasons, j.Notes, j.Doubts, j.Excuses, j.Rules = nil, nil, nil, nil, nil
	h.noteHarness()
	h.applyRules()
	// That a program did not explain matters less than what went wrong.
	slices.SortStableFunc(j.Findings, func(a, b result.Finding) int {
		return cmp.Compare(strconv.FormatBool(a.Judge == explains), strconv.FormatBool(b.Judge == explains))
	})
	h.noteReruns()
	h.noteRecoveries()
	unfired := h.doubtTrial()
	j.Explained = h.explanations()
	j.Restarts = h.operatorExits()
	if len(j.Plan.KnownFailure) > 0 {
		h.decideKnown(unfired)
	} else {
		h.decide()
	}
	j.Excused = len(j.Excuses) > 0
	j.Timeline = timeline.Of(j.Plan, j.Events)
	if j.End().Real > 0 {
		j.ClockMs = j.End().At.Milliseconds()
	}
}

func (h *judging) applyRules() {
	for _, r := range rules {
		if !h.isOn(r.judge) {
			continue
		}
		for _, s := range r.suspect(h) {
			s.judge = r.judge
			h.weigh(r.name, s)
		}
	}
}

func (h *judging) isOn(judge string) bool {
	on, set := h.Plan.Judges[judge]
	return on || !set
}

// weigh makes a finding of a suspicion, or else a warning or a doubt.
func (h *judging) weigh(rule string, s suspicion) {
	if s.mayRecover && h.wasOnlySlow() {
		s.isMinor = true
		s.message += "; it recovers after " + result.Length(h.end().Followed)
	}
	isWarning := s.isMinor && !h.Header.Strict
	for _, d := range doubts {
		why := d.about(h.evidence, s)
		switch {
		case why == "":
			continue
		case !isWarning:
			h.doubt(d.name, fmt.Sprintf("%s; but %s", s.message, why))
			h.outcome.Starved = h.outcome.Starved || d.isLoad
		}
		return
	}
	list := &h.outcome.Findings
	if isWarning {
		list = &h.outcome.Warnings
	}
	finding := result.Finding{Judge: s.judge, Rule: rule, Program: s.program, Object: s.object, Field: s.field, Cause: s.cause, Message: s.message}.WithID()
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
