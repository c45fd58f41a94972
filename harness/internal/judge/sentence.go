package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// troubles says what happens to a dependency, by the family of the fault.
var troubles = map[faultkind.Family]string{
	faultkind.Absence:      "%s comes late",
	faultkind.Failure:      "a request for %s fails",
	faultkind.Lag:          "its view of %s lags",
	faultkind.CutOff:       "%s is cut off",
	faultkind.Restart:      "%s is restarted",
	faultkind.Rotation:     "%s gets new credentials",
	faultkind.SlowDeletion: "%s is slow to go",
	faultkind.Change:       "somebody else takes %s",
}

// troubleOf tells a slow request from a lagging view, which are of one family.
func (j *Judged) troubleOf(weakness string) string {
	slow := slices.DeleteFunc(slices.Clone(j.Plan.Faults), func(f scenario.Fault) bool { return f.Hold == nil && f.Delay == nil })
	if slices.Contains(plan.Weaknesses(slow), weakness) {
		return "a request for %s is slow"
	}
	return troubles[plan.ParseWeakness(weakness).Family]
}

// Sentence says who cannot cope with which faults, and what the worst of the findings with those ids is about.
func (j *Judged) Sentence(ids []string) string {
	h := read(j.Plan, j.Events)
	i := slices.IndexFunc(j.Findings, func(f result.Finding) bool { return slices.Contains(ids, f.ID) })
	if i < 0 {
		return ""
	}
	worst := j.Findings[i]
	who := cmp.Or(h.hitProgram(worst.Program), worst.Program, "the cluster")
	var taken []string
	for _, text := range plan.Weaknesses(j.Plan.Faults) {
		weakness := plan.ParseWeakness(text)
		if weakness.Dependency == plan.WorkloadOf(who) {
			weakness.Dependency = "it"
		}
		taken = append(taken, fmt.Sprintf(j.troubleOf(text), weakness.Dependency))
	}
	outcome := outcomeOf(worst, who)
	differing := slices.DeleteFunc(result.Condensed(j.Findings), func(f result.Finding) bool { return f.Judge != sameEnd })
	if worst.Judge == sameEnd && len(differing) > 1 {
		outcome = fmt.Sprintf("%d objects end up otherwise than in a clean run", len(differing))
	}
	end := j.End()
	switch {
	case end.Recovered:
		outcome += ", and that recovers only after " + result.Length(end.Followed)
	case end.Followed > 0:
		outcome += ", and that did not recover in " + result.Span(end.Followed)
	}
	if len(taken) == 0 {
		return "Even without a fault, " + outcome + "."
	}
	return fmt.Sprintf("%s cannot cope when %s: %s.", who, strings.Join(taken, " and "), outcome)
}

// hitProgram returns the program that ran into the faults: the suspect if that did and is an operator, or else the first.
func (h *evidence) hitProgram(suspect string) string {
	var hit []string
	for _, f := range h.Faults {
		for _, e := range f.Hits {
			if h.Roles[e.Program] != "" && h.Roles.Counts(e.Program, "") {
				hit = append(hit, e.Program)
			}
		}
	}
	if slices.Contains(hit, suspect) && (h.Roles.IsOperator(suspect) || !slices.ContainsFunc(hit, h.Roles.IsOperator)) {
		return suspect
	}
	return cmp.Or(append(slices.DeleteFunc(slices.Clone(hit), func(program string) bool { return !h.Roles.IsOperator(program) }), hit...)...)
}

func outcomeOf(f result.Finding, who string) string {
	program := cmp.Or(f.Program, "a program")
	if program == who {
		program = "it"
	}
	i := slices.IndexFunc(rules, func(r rule) bool { return r.name == f.Rule })
	return strings.NewReplacer("PROGRAM", program, "OBJECT", cmp.Or(f.Object, "a check")).Replace(rules[i].outcome)
}

// End returns the trace's last event.
func (j *Judged) End() *trace.Event { return &j.Events[len(j.Events)-1] }

// HasGivenUp reports whether the trial's time ran out for something that might still have come about.
func (j *Judged) HasGivenUp() bool {
	return slices.ContainsFunc(j.Findings, func(f result.Finding) bool {
		return slices.Contains([]string{"unmet", "not-ready", "step-fails", "unavailable", "lingering", "differs"}, f.Rule)
	})
}
