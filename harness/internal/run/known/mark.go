package known

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
)

// Mark says of each finding in the result whether it is known, and lists what became of the known ones. The trials'
// folders are in out. Once an entry covers a finding in one trial, that id is known in all of them.
func (s *Set) Mark(r *result.Result, out string) {
	var trials []*result.Trial
	for i := 0; r.Exploration != nil && i < len(r.Exploration.Flaws); i++ {
		trials = append(trials, &r.Exploration.Flaws[i].Trial)
	}
	for i := range r.Trials {
		trials = append(trials, &r.Trials[i])
	}
	// A scenario that is broken even without its faults does not show its known failure.
	trials = slices.DeleteFunc(trials, func(t *result.Trial) bool {
		return len(t.Findings) == 0 || slices.Contains(t.Rules, judge.FailsWithoutFaults)
	})
	r.Known = nil
	for _, e := range s.entries {
		r.Known = append(r.Known, result.KnownFinding{ID: e.name, From: e.from})
	}
	from := map[string]string{}
	for _, t := range trials {
		s.note(*t, faultsOf(*t, out), r.Known, from)
	}
	for _, t := range trials {
		t.Findings = slices.Clone(t.Findings)
		for i := range t.Findings {
			t.Findings[i].KnownFrom = from[t.Findings[i].ID]
		}
	}
}

// note adds the trial's known findings to the list, which is in the order of the entries, and to their files by id.
func (s *Set) note(t result.Trial, faults []string, list []result.KnownFinding, from map[string]string) {
	for _, finding := range t.Findings {
		for i, e := range s.entries {
			if !e.covers(finding, faults) {
				continue
			}
			from[finding.ID] = cmp.Or(from[finding.ID], e.from)
			if !list[i].Shown {
				list[i] = result.KnownFinding{ID: e.name, From: e.from, Shown: true, Message: finding.Message, Dir: t.Dir, Again: t.Again}
			}
		}
	}
}

// faultsOf matches no entry's if the trial's plan is gone.
func faultsOf(t result.Trial, out string) []string {
	p, err := plan.Read(filepath.Join(out, t.Dir, plan.FileName), t.Seed)
	if err != nil {
		return []string{"unknown"}
	}
	return targets(p.Faults)
}
