package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tardy/tardy/harness/internal/explore/life"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/record/result"
)

// Trials returns the trial of each plan that was tried. Only a known or confirmed finding counts, so a failure without one
// is inconclusive.
func (j *Journal) Trials() []result.Trial {
	trials := []result.Trial{}
	for _, entry := range j.Entries {
		t := entry.Trial
		t.Reasons = slices.Clip(t.Reasons)
		t.Findings = []result.Finding{}
		for _, finding := range entry.Trial.Findings {
			finding.KnownFrom = j.knownFrom(entry, finding)
			if finding.KnownFrom != "" || isAmong(j.Confirmed, entry, finding.ID) {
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
		for _, warning := range entry.Trial.Warnings {
			summary.Warn(warning, entry.Trial.Faults)
		}
		open := j.unconfirmed(entry)
		if len(open) > 0 {
			summary.Unconfirmed = append(summary.Unconfirmed, entry.Trial.Faults)
			summary.Doubts = append(summary.Doubts, fmt.Sprintf("%s failed with %q, but %s: tardy replay %s --times 20",
				entry.Trial.Faults, open[0].Message, cmp.Or(entry.Why, "there was no time left to confirm it"), shellescape.Quote(entry.Path)))
		}
	}
	trials := map[string]result.Trial{}
	for _, t := range j.Trials() {
		trials[t.Faults] = t
	}
	summary.Coverage = []result.Coverage{}
	summary.Untried = []string{}
	for _, c := range j.Planned {
		kind := c.Kind
		if c.Life != "" && !strings.HasPrefix(c.Life, life.Test+" ") {
			kind = "life: " + strings.Fields(c.Life)[0]
		}
		line := coverageOf(summary, kind)
		line.Planned++
		t, cover := trials[c.String()], j.covers[c.String()]
		outcome := result.PlanOutcome{Faults: c.String(), Kind: kind, Outcome: outcomeOf(t), How: result.Alone}
		switch {
		case t.Verdict == result.Pass:
			line.Passed++
			if t.Excused {
				line.Excused++
			}
		case t.Verdict == result.Fail:
			line.Failed++
		case t.Verdict == result.Inconclusive:
			line.Inconclusive++
		case cover.Pool != "":
			line.Passed++
			line.Screened++
			outcome.Outcome, outcome.How, outcome.Pool = passed, result.Pooled, cover.Pool
		case cover.SameAs != "":
			line.Same++
			outcome.Outcome, outcome.How, outcome.SameAs = result.LeftOut, result.Same, cover.SameAs
		default:
			outcome.How = ""
			summary.Untried = append(summary.Untried, c.String())
		}
		if len(c.Faults) == 1 && c.Dependency() != "" {
			outcome.Dependency = c.Dependency()
			summary.Plans = append(summary.Plans, outcome)
		}
	}
	summary.Doubts = append(summary.Doubts, j.doubtCoverage(len(summary.Elsewhere) > 0)...)
}

// doubtCoverage says why the plans that were tried show too little. A fault that never fired is to be expected.
func (j *Journal) doubtCoverage(hasOtherShards bool) []string {
	outcomes := map[string]int{}
	example := ""
	for _, entry := range j.Entries {
		outcomes[outcomeOf(entry.Trial)]++
		if outcomeOf(entry.Trial) == inconclusive {
			example = entry.Trial.Faults + ": " + strings.Join(entry.Trial.Reasons, "; ")
		}
	}
	tried := len(j.Entries)
	for plan, cover := range j.covers {
		if cover.Pool != "" && !slices.ContainsFunc(j.Entries, func(entry *Entry) bool { return entry.Trial.Faults == plan }) {
			tried++
		}
	}
	switch {
	case len(j.Planned) == 0 && hasOtherShards:
	case len(j.Planned) == 0:
		return []string{"there was nothing to try: in the clean runs the programs used nothing that could be made to go wrong here"}
	case tried == 0:
		return []string{"there was no time to try any plan"}
	case outcomes[neverFired] == tried:
		return []string{"no program ran into any of the faults that were tried"}
	case 4*outcomes[inconclusive] > tried:
		return []string{fmt.Sprintf("%d of %s were inconclusive, such as %s", outcomes[inconclusive], result.Counted(tried, "plan"), example)}
	}
	return nil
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

const (
	passed       = "passed"
	failed       = "failed"
	neverFired   = "never fired"
	inconclusive = "inconclusive"
)

func outcomeOf(t result.Trial) string {
	switch {
	case t.Verdict == "":
		return result.Untried
	case t.Verdict == result.Pass && t.Excused:
		return "excused"
	case t.Verdict == result.Pass:
		return passed
	case t.Verdict == result.Fail:
		return failed
	case slices.ContainsFunc(t.Rules, func(rule string) bool { return slices.Contains(judge.Unfired, rule) }):
		return neverFired
	}
	return inconclusive
}
