package explore

import (
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/record/result"
)

// Trials returns those of the plans that were tried. Only a known or confirmed finding counts, so a failure without one is
// inconclusive.
func (j *Journal) Trials() []result.Trial {
	trials := []result.Trial{}
	for _, entry := range j.Entries {
		t := entry.Trial
		t.Reasons = slices.Clip(t.Reasons)
		t.Findings = []result.Finding{}
		for _, finding := range entry.Trial.Findings {
			finding.KnownFrom = j.Known[finding.ID]
			if finding.KnownFrom != "" || slices.Contains(j.Confirmed, finding.ID) {
				t.Findings = append(t.Findings, finding)
			} else {
				t.Reasons = append(t.Reasons, finding.Unconfirmed())
			}
		}
		if t.Verdict == result.Fail && len(t.Findings) == 0 {
			t.Verdict = result.Inconclusive
		}
		trials = append(trials, t)
	}
	return trials
}

// Summarize fills in what was covered, and what was left untried or unconfirmed.
func (j *Journal) Summarize(summary *result.Exploration) {
	for _, entry := range j.Entries {
		for _, excuse := range entry.Excuses {
			summary.Notes = append(summary.Notes, entry.Trial.Faults+": "+excuse)
		}
		if len(j.undecided(entry)) > 0 {
			summary.Unconfirmed = append(summary.Unconfirmed, entry.Trial.Faults)
			summary.Notes = append(summary.Notes, fmt.Sprintf("%s failed, and there was no time left to confirm it: tardy replay %s", entry.Trial.Faults, shellescape.Quote(entry.Path)))
		}
	}
	summary.Notes = append(summary.Notes, j.intermittent()...)
	trials := map[string]result.Trial{}
	for _, t := range j.Trials() {
		trials[t.Faults] = t
	}
	summary.Coverage = []result.Coverage{}
	summary.Untried = []string{}
	for _, c := range j.Planned {
		line := coverageOf(summary, c.Kind)
		line.Planned++
		t := trials[c.String()]
		if len(c.Faults) == 1 && c.Dependency() != "" {
			summary.Plans = append(summary.Plans, result.PlanOutcome{Faults: c.String(), Kind: c.Kind, Dependency: c.Dependency(), Outcome: outcomeOf(t)})
		}
		switch t.Verdict {
		case result.Pass:
			line.Passed++
		case result.Fail:
			line.Failed++
		case result.Inconclusive:
			line.Inconclusive++
		default:
			summary.Untried = append(summary.Untried, c.String())
		}
	}
}

// intermittent points out the findings that showed in several plans and never came back. Each plan's own note makes
// such a finding look like an accident of the machine, but together they suggest a race that is there without any fault.
func (j *Journal) intermittent() []string {
	var notes, told []string
	for _, entry := range j.Entries {
		for _, finding := range entry.Trial.Findings {
			isOpen := slices.Contains(entry.Refuted, finding.ID) && !slices.Contains(j.Confirmed, finding.ID)
			if !isOpen || slices.Contains(told, finding.ID) {
				continue
			}
			plans := j.Showing([]string{finding.ID})
			if len(plans) < 2 {
				continue
			}
			told = append(told, result.IDs(entry.Trial.Findings)...)
			notes = append(notes, fmt.Sprintf("%d of %d plans showed %q, and no second run confirmed it; it may be a race that needs no fault: tardy replay %s --times 20",
				len(plans), len(j.Entries), finding.Message, shellescape.Quote(entry.Path)))
		}
	}
	return notes
}

func coverageOf(summary *result.Exploration, kind string) *result.Coverage {
	for i := range summary.Coverage {
		if summary.Coverage[i].Kind == kind {
			return &summary.Coverage[i]
		}
	}
	summary.Coverage = append(summary.Coverage, result.Coverage{Kind: kind})
	return &summary.Coverage[len(summary.Coverage)-1]
}

func outcomeOf(t result.Trial) string {
	neverFired := slices.ContainsFunc(t.Rules, func(rule string) bool { return slices.Contains(judge.Unfired, rule) })
	switch {
	case t.Verdict == "":
		return result.Untried
	case t.Verdict == result.Pass:
		return "passed"
	case t.Verdict == result.Fail:
		return "failed"
	case neverFired:
		return "never fired"
	}
	return "inconclusive"
}
