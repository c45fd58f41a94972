package explore

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/record/result"
)

// Entry is a plan that has been tried.
type Entry struct {
	Candidate strategy.Candidate `json:"-"`
	Trial     result.Trial       `json:"trial"`
	// Path is the trial's folder, as this process can open it.
	Path string `json:"-"`
	// Excuses are about gates that failed, and were right to.
	Excuses []string `json:"excuses,omitempty"`
	// Refuted holds the ids of its findings that did not stand up to a second run.
	Refuted []string `json:"refuted,omitempty"`
	// Postponed says that the machine was too busy for its trial, or for the second run, so it is to be run alone.
	Postponed bool `json:"postponed,omitempty"`
}

func (e *Entry) survived() bool { return e.Trial.Verdict == result.Pass && len(e.Excuses) == 0 }

// Journal is what an exploration has planned and tried. It runs nothing, and is not safe for concurrent use.
type Journal struct {
	Planned []strategy.Candidate
	Entries []*Entry
	// Confirmed holds the ids of the findings that came back on a new control plane.
	Confirmed []string
	// Known holds, by id, the file that has a finding already. Those need no confirming.
	Known map[string]string
	// claimed holds the ids that a worker is confirming.
	claimed []string
}

// Add files a trial, in place of an earlier one of the same candidate.
func (j *Journal) Add(entry *Entry) {
	entry.Trial.Faults = entry.Candidate.String()
	entry.Postponed = entry.Trial.Starved && entry.Trial.Verdict == result.Inconclusive
	j.Entries = slices.DeleteFunc(j.Entries, func(earlier *Entry) bool { return earlier.Trial.Faults == entry.Trial.Faults })
	j.Entries = append(j.Entries, entry)
}

// undecided returns the ids of the entry's findings that are neither known, confirmed nor refuted.
func (j *Journal) undecided(entry *Entry) []string {
	return slices.DeleteFunc(result.IDs(entry.Trial.Findings), func(id string) bool {
		return j.Known[id] != "" || slices.Contains(j.Confirmed, id) || slices.Contains(entry.Refuted, id)
	})
}

// Claim returns an entry with findings that nobody has confirmed or is confirming, and their ids. It may be nil.
// A claim must be settled or postponed.
func (j *Journal) Claim() (*Entry, []string) {
	for _, entry := range j.Entries {
		ids := slices.DeleteFunc(j.undecided(entry), func(id string) bool { return slices.Contains(j.claimed, id) })
		if len(ids) > 0 && !entry.Postponed {
			j.claimed = append(j.claimed, ids...)
			return entry, ids
		}
	}
	return nil, nil
}

// Settle ends a claim, of whose ids some came back. Another entry may still confirm the others.
func (j *Journal) Settle(entry *Entry, claimed, cameBack []string) {
	j.release(claimed)
	j.Confirmed = append(j.Confirmed, cameBack...)
	for _, id := range claimed {
		if !slices.Contains(cameBack, id) {
			entry.Refuted = append(entry.Refuted, id)
		}
	}
}

// Postpone ends a claim that could not be decided.
func (j *Journal) Postpone(entry *Entry, claimed []string) {
	j.release(claimed)
	entry.Postponed = true
}

func (j *Journal) release(ids []string) {
	j.claimed = slices.DeleteFunc(j.claimed, func(id string) bool { return slices.Contains(ids, id) })
}

// Postponed returns those of the candidates that are to be run again, alone.
func (j *Journal) Postponed(candidates []strategy.Candidate) []strategy.Candidate {
	postponed := map[string]bool{}
	for _, entry := range j.Entries {
		postponed[entry.Trial.Faults] = entry.Postponed
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(c strategy.Candidate) bool { return !postponed[c.String()] })
}

// Survived returns the candidates that passed without an excuse.
func (j *Journal) Survived() []strategy.Candidate {
	var survived []strategy.Candidate
	for _, entry := range j.Entries {
		if entry.survived() {
			survived = append(survived, entry.Candidate)
		}
	}
	return survived
}

// Showing describes the plans that have a finding with one of the ids.
func (j *Journal) Showing(ids []string) []string {
	var plans []string
	for _, entry := range j.Entries {
		if slices.ContainsFunc(entry.Trial.Findings, func(f result.Finding) bool { return slices.Contains(ids, f.ID) }) {
			plans = append(plans, entry.Trial.Faults)
		}
	}
	return plans
}
