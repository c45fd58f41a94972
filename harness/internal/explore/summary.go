package explore

import (
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/tardy/tardy/harness/internal/record/result"
)

// Summary returns, after Run, the plans that were tried and all of the exploration but its flaws.
// A failure that was not confirmed is inconclusive.
func (e *Explorer) Summary() ([]result.Trial, result.Exploration) {
	trials, summary, tried := []result.Trial{}, e.summary, map[string]result.Verdict{}
	summary.Dependencies = append([]string{}, summary.Dependencies...)
	summary.Coverage, summary.Untried = []result.Coverage{}, []string{}
	for _, o := range e.tried {
		t, cause := o.Trial, causeOf(o.Findings)
		if t.Verdict == result.Fail && !slices.ContainsFunc(e.flaws, func(f *Flaw) bool { return f.confirmed && f.cause.Same(cause) }) {
			for _, finding := range t.Findings {
				t.Reasons = append(t.Reasons, "not confirmed on a new control plane: "+finding.Judge+": "+finding.Message)
			}
			t.Verdict, t.Findings = result.Inconclusive, []result.Finding{}
		}
		trials, tried[t.Faults] = append(trials, t), t.Verdict
	}
	for _, flaw := range e.flaws {
		if !flaw.confirmed {
			summary.Notes = append(summary.Notes, fmt.Sprintf("%s failed, and there was no time left to confirm it: tardy replay %s", flaw.Plans[0], shellescape.Quote(flaw.Smallest.Path)))
		}
	}
	for _, c := range e.planned {
		i := slices.IndexFunc(summary.Coverage, func(line result.Coverage) bool { return line.Kind == c.kind })
		if i < 0 {
			i, summary.Coverage = len(summary.Coverage), append(summary.Coverage, result.Coverage{Kind: c.kind})
		}
		line := &summary.Coverage[i]
		switch line.Planned++; tried[c.String()] {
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
	return trials, summary
}
