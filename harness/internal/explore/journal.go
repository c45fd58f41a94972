package explore

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/explore/agenda"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run/known"
)

// Entry is a plan that has been tried.
type Entry struct {
	Candidate strategy.Candidate `json:"-"`
	Trial     result.Trial       `json:"trial"`
	// Path is the trial's folder, as this process can open it.
	Path string `json:"-"`
	// Excuses are about gates that failed, and were right to.
	Excuses []string `json:"excuses,omitempty"`
	// Refuted holds the ids of its findings that did not stand up to further runs, and Why says how.
	Refuted []string `json:"refuted,omitempty"`
	Why     string   `json:"why,omitempty"`
	// Postponed says that the machine was too busy for its trial, or for the second run, so it is to be run alone.
	Postponed bool `json:"postponed,omitempty"`
	// Evidence is set for a fault that is tried at several lengths.
	Evidence agenda.Evidence `json:"evidence,omitzero"`
	// lessons is the count of its life's lessons when it was tried. If that has grown since, it was compared with an older baseline.
	lessons int
}

func (e *Entry) survived() bool { return e.Trial.Verdict == result.Pass && len(e.Excuses) == 0 }

func (e *Entry) verdict() agenda.Verdict {
	switch outcomeOf(e.Trial) {
	case failed:
		return agenda.Failed
	case inconclusive:
		return agenda.Unclear
	}
	if e.Evidence.Manner == "" && e.Trial.Verdict == result.Pass {
		return agenda.Unclear // an earlier release has saved it, and kept no evidence
	}
	return agenda.Passed
}

// Journal is what an exploration has planned and tried. It runs nothing, and is not safe for concurrent use.
type Journal struct {
	Planned []strategy.Candidate
	Entries []*Entry
	// covers holds the plans that were screened or left out. An entry of one's own counts for more.
	covers map[string]agenda.Cover
	// Confirmed holds the findings that came back, and claimed those that a worker is confirming.
	Confirmed, claimed []Sighting
	// Known holds the findings that the user has given as known. Those need no confirming.
	Known []Sighting
}

// Sighting is a finding under the faults of one plan.
type Sighting struct {
	ID    string
	Under []string
	// From is the file that has it, if it is known.
	From string
}

// Sightings returns one for each of the ids.
func Sightings(ids, under []string) []Sighting {
	var all []Sighting
	for _, id := range ids {
		all = append(all, Sighting{ID: id, Under: under})
	}
	return all
}

// isAmong reports whether the entry's finding is one of those flaws. The same id under the same families of fault is,
// whatever the dependency. Under another family it is another flaw with the same symptom.
func isAmong(sightings []Sighting, entry *Entry, id string) bool {
	families := plan.Families(entry.Trial.Under)
	return slices.ContainsFunc(sightings, func(s Sighting) bool {
		return s.ID == id && !slices.ContainsFunc(plan.Families(s.Under), func(f faultkind.Family) bool { return !slices.Contains(families, f) })
	})
}

// knownFrom returns the file from which the entry's finding is known, or "".
func (j *Journal) knownFrom(entry *Entry, finding result.Finding) string {
	for _, s := range j.Known {
		if s.ID == finding.ID && known.Covers(s.Under, finding, entry.Trial.Under) {
			return s.From
		}
	}
	return ""
}

// Add files a trial, in place of an earlier one of the same candidate.
func (j *Journal) Add(entry *Entry) {
	entry.Trial.Faults = entry.Candidate.String()
	entry.Trial.Under = plan.Weaknesses(entry.Candidate.Faults)
	entry.Postponed = entry.Trial.Starved && entry.Trial.Verdict == result.Inconclusive
	j.Entries = slices.DeleteFunc(j.Entries, func(earlier *Entry) bool { return earlier.Trial.Faults == entry.Trial.Faults })
	j.Entries = append(j.Entries, entry)
}

// Cover files a plan that needs no trial of its own.
func (j *Journal) Cover(c strategy.Candidate, cover agenda.Cover) {
	if j.covers == nil {
		j.covers = map[string]agenda.Cover{}
	}
	j.covers[c.String()] = cover
}

// IsNothingNew reports whether a pool's trial has no finding, no excuse, no doubt but faults that never fired, and no
// warning but those that plans have shown alone.
func (j *Journal) IsNothingNew(pool *judge.Judged) bool {
	isNew := func(warning result.Finding) bool {
		return !slices.ContainsFunc(j.Entries, func(entry *Entry) bool { return slices.Contains(result.IDs(entry.Trial.Warnings), warning.ID) })
	}
	return len(pool.Findings) == 0 && len(pool.Excuses) == 0 && !slices.ContainsFunc(pool.Warnings, isNew) && !judge.IsInDoubt(pool.Rules)
}

// undecided returns the ids of the entry's findings that are neither known, confirmed nor refuted.
func (j *Journal) undecided(entry *Entry) []string {
	return slices.DeleteFunc(result.IDs(j.unconfirmed(entry)), func(id string) bool { return slices.Contains(entry.Refuted, id) })
}

// unconfirmed returns the entry's findings that are neither known nor confirmed.
func (j *Journal) unconfirmed(entry *Entry) []result.Finding {
	return slices.DeleteFunc(slices.Clone(entry.Trial.Findings), func(f result.Finding) bool {
		return j.knownFrom(entry, f) != "" || isAmong(j.Confirmed, entry, f.ID)
	})
}

// Claim returns an entry with findings that nobody has confirmed or is confirming, and their ids. It may be nil.
// A claim must be settled or postponed.
func (j *Journal) Claim() (*Entry, []string) {
	for _, entry := range j.Entries {
		ids := slices.DeleteFunc(j.undecided(entry), func(id string) bool { return isAmong(j.claimed, entry, id) })
		if len(ids) > 0 && !entry.Postponed {
			j.claimed = append(j.claimed, Sightings(ids, entry.Trial.Under)...)
			return entry, ids
		}
	}
	return nil, nil
}

// Settle ends a claim, of whose ids some came back. Another entry may still confirm the others.
func (j *Journal) Settle(entry *Entry, claimed, cameBack []string) {
	j.Release(entry, claimed)
	j.Confirmed = append(j.Confirmed, Sightings(cameBack, entry.Trial.Under)...)
	for _, id := range claimed {
		if !slices.Contains(cameBack, id) {
			entry.Refuted = append(entry.Refuted, id)
		}
	}
}

// Postpone ends a claim that could not be decided.
func (j *Journal) Postpone(entry *Entry, claimed []string) {
	j.Release(entry, claimed)
	entry.Postponed = true
}

// Release ends a claim, and leaves its findings as they were.
func (j *Journal) Release(entry *Entry, claimed []string) {
	j.claimed = slices.DeleteFunc(j.claimed, func(s Sighting) bool {
		return slices.Contains(claimed, s.ID) && slices.Equal(s.Under, entry.Trial.Under)
	})
}

// Postponed returns those of the candidates that are to be run again, alone.
func (j *Journal) Postponed(candidates []strategy.Candidate) []strategy.Candidate {
	postponed := map[string]bool{}
	for _, entry := range j.Entries {
		postponed[entry.Trial.Faults] = entry.Postponed
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(c strategy.Candidate) bool { return !postponed[c.String()] })
}

// Survived returns the candidates that passed without an excuse, alone or in a pool.
func (j *Journal) Survived() []strategy.Candidate {
	passed := map[string]bool{}
	for plan, cover := range j.covers {
		passed[plan] = cover.Pool != ""
	}
	for _, entry := range j.Entries {
		passed[entry.Trial.Faults] = entry.survived()
	}
	return slices.DeleteFunc(slices.Clone(j.Planned), func(c strategy.Candidate) bool { return !passed[c.String()] })
}

// Showing returns the entries that have one of those findings.
func (j *Journal) Showing(sightings []Sighting) []*Entry {
	return slices.DeleteFunc(slices.Clone(j.Entries), func(entry *Entry) bool {
		return !slices.ContainsFunc(entry.Trial.Findings, func(f result.Finding) bool { return isAmong(sightings, entry, f.ID) })
	})
}

func plansOf(entries []*Entry) []string {
	var plans []string
	for _, entry := range entries {
		plans = append(plans, entry.Trial.Faults)
	}
	return plans
}
