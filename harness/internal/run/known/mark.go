package known

import (
	"path/filepath"
	"slices"

	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
)

// Mark says of each finding in the result whether it is known, and lists what became of the known ones. The trials'
// folders are in out. Once a judge's name covers a finding in one trial, that finding's id is known too.
func (s *Set) Mark(r *result.Result, out string) {
	var trials []*result.Trial
	for _, flaw := range r.Exploration.AllFlaws() {
		trials = append(trials, &flaw.Trial)
	}
	for i := range r.Trials {
		trials = append(trials, &r.Trials[i])
	}
	// A scenario that is broken even without its faults does not show its known failure.
	trials = slices.DeleteFunc(trials, func(t *result.Trial) bool {
		return len(t.Findings)+len(t.Warnings) == 0 || slices.Contains(t.Rules, judge.FailsWithoutFaults)
	})
	r.Known = nil
	for _, e := range s.entries {
		if listed(r.Known, e) == nil {
			r.Known = append(r.Known, result.KnownFinding{ID: e.name, From: e.from})
		}
	}
	var shown []entry
	for _, t := range trials {
		shown = append(shown, s.note(*t, out, r.Known)...)
	}
	for _, t := range trials {
		under := weaknessesOf(*t, out)
		t.Findings = slices.Clone(t.Findings)
		for i, finding := range t.Findings {
			t.Findings[i].KnownFrom = ""
			j := slices.IndexFunc(shown, func(e entry) bool { return e.covers(finding, nil, under) })
			if j >= 0 {
				t.Findings[i].KnownFrom = shown[j].from
			}
		}
	}
}

func listed(list []result.KnownFinding, e entry) *result.KnownFinding {
	i := slices.IndexFunc(list, func(known result.KnownFinding) bool { return known.ID == e.name && known.From == e.from })
	if i < 0 {
		return nil
	}
	return &list[i]
}

// note marks in the list what the trial shows, and returns an entry for each of its findings that is known.
func (s *Set) note(t result.Trial, out string, list []result.KnownFinding) (shown []entry) {
	faults, under := faultsOf(t, out), weaknessesOf(t, out)
	for _, finding := range slices.Concat(t.Findings, t.Warnings) {
		for _, e := range s.entries {
			if !e.covers(finding, faults, under) {
				continue
			}
			shown = append(shown, entry{name: finding.ID, from: e.from, under: under})
			if !listed(list, e).Shown {
				*listed(list, e) = result.KnownFinding{ID: e.name, From: e.from, Shown: true, Message: finding.Message, Dir: t.Dir, Again: t.Again}
			}
		}
	}
	return shown
}

// faultsOf returns the targets of the trial's faults. If its plan is gone, it returns a list that matches no entry.
func faultsOf(t result.Trial, out string) []string {
	p, err := plan.Read(filepath.Join(out, t.Dir, plan.FileName), t.Seed)
	if err != nil {
		return []string{"unknown"}
	}
	return targets(p.Faults)
}

// weaknessesOf returns the weaknesses of one of explore's trials. One that was saved without them has them in its plan.
func weaknessesOf(t result.Trial, out string) []string {
	if t.Faults == "" || t.Under != nil {
		return t.Under
	}
	p, err := plan.Read(filepath.Join(out, t.Dir, plan.FileName), t.Seed)
	if err != nil {
		return nil
	}
	return plan.Weaknesses(p.Faults)
}
