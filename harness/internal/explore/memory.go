package explore

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/explore/agenda"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/record/result"
)

// MemoryFormat is the version of a stored Memory.
const MemoryFormat = 1

// Memory is what a later exploration needs to go on from this one.
type Memory struct {
	Format int `json:"format"`
	// Inputs is a digest of all that was explored. Run, Entries, Covers and Flaws hold only for the same.
	Inputs string `json:"inputs"`
	// Profile is a digest of what the clean runs showed, which changes with programs that Inputs knows nothing of.
	Profile string        `json:"profile,omitempty"`
	Run     result.Run    `json:"run"`
	Entries []*Entry      `json:"entries"`
	Flaws   []result.Flaw `json:"flaws"`
	// Covers holds the plans that were screened in a pool.
	Covers map[string]agenda.Cover `json:"covers,omitempty"`
	// Tried holds when each plan last began, whatever the inputs.
	Tried map[string]time.Time `json:"tried"`
	// Showing holds a plan for each finding that is still to be seen again, by its id.
	Showing map[string]Suspect `json:"showing"`
}

// Suspect is a plan that has shown a finding. A pair or an order has its Kind and its Parts, since another seed would
// not choose it again.
type Suspect struct {
	Plan  string   `json:"plan"`
	Kind  string   `json:"kind,omitempty"`
	Parts []string `json:"parts,omitempty"`
}

// Forget drops what does not hold for those inputs, and the failures whose files are gone. Their plans are run again.
func (m *Memory) Forget(inputs string, exists func(name string) bool) {
	if m.Inputs != inputs {
		*m = Memory{Tried: m.Tried, Showing: m.Showing}
	}
	m.Format = MemoryFormat
	m.Inputs = inputs
	m.Flaws = slices.DeleteFunc(m.Flaws, func(flaw result.Flaw) bool { return !exists(flaw.Scenario) || !exists(flaw.Trial.Dir) })
	m.Entries = slices.DeleteFunc(m.Entries, func(entry *Entry) bool {
		// A plan that has shown nothing for want of time, or a failure that was not settled, is due again.
		return entry == nil || entry.Postponed || len(entry.Refuted) > 0 || outcomeOf(entry.Trial) == inconclusive || len(entry.Trial.Findings) > 0 && !exists(entry.Trial.Dir)
	})
	for _, entry := range m.Entries {
		if !exists(entry.Trial.Dir) {
			entry.Trial.Dir = ""
			entry.Trial.Again = ""
		}
	}
}

// Recognize drops the trials of programs that did something else in their clean runs, and reports whether it did.
func (m *Memory) Recognize(dependencies []string) (hasChanged bool) {
	digest := fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values(dependencies)), "\n"))))
	hasChanged = m.Profile != "" && m.Profile != digest && len(m.Entries)+len(m.Covers) > 0
	if hasChanged {
		m.Entries = nil
		m.Covers = nil
		m.Flaws = nil
	}
	m.Profile = digest
	return hasChanged
}

// Split returns the entries of the candidates that have been tried, and the other candidates in the order in which to
// try them: those that showed a finding, those that never ran, and then those that ran longest ago.
func (m *Memory) Split(candidates []strategy.Candidate) (tried []*Entry, left []strategy.Candidate) {
	entries := map[string]*Entry{}
	for _, entry := range m.Entries {
		entries[entry.Trial.Faults] = entry
	}
	var suspects, untried, stale []strategy.Candidate
	for _, c := range candidates {
		entry := entries[c.String()]
		switch {
		case entry != nil:
			entry.Candidate = c
			tried = append(tried, entry)
		case m.IsSuspect(c):
			suspects = append(suspects, c)
		case m.IsUntried(c):
			untried = append(untried, c)
		default:
			stale = append(stale, c)
		}
	}
	slices.SortStableFunc(stale, func(a, b strategy.Candidate) int { return m.Tried[a.String()].Compare(m.Tried[b.String()]) })
	return tried, slices.Concat(suspects, untried, stale)
}

// IsUntried reports whether the plan has never begun, whatever the inputs.
func (m *Memory) IsUntried(c strategy.Candidate) bool { return m.Tried[c.String()].IsZero() }

// IsSuspect reports whether the plan is the one by which a finding is looked for again.
func (m *Memory) IsSuspect(c strategy.Candidate) bool {
	for _, suspect := range m.Showing {
		if suspect.Plan == c.String() {
			return true
		}
	}
	return false
}

// HasSuspectIn reports whether a plan of the life with that label has shown a finding.
func (m *Memory) HasSuspectIn(label string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(m.Showing)), func(s Suspect) bool { return strings.HasPrefix(s.Plan, label+": ") })
}

// Begin sends a plan to the back of the queue of later runs.
func (m *Memory) Begin(plan string, now time.Time) {
	if m.Tried == nil {
		m.Tried = map[string]time.Time{}
	}
	m.Tried[plan] = now
}

// Cover adds a plan that has been screened. What is left out is decided anew in each run.
func (m *Memory) Cover(plan string, cover agenda.Cover, now time.Time) {
	if m.Covers == nil {
		m.Covers = map[string]agenda.Cover{}
	}
	_, isRecalled := m.Covers[plan]
	if cover.Pool != "" && !isRecalled {
		m.Covers[plan] = cover
		m.Begin(plan, now)
	}
}

// Remember adds a trial, in place of an earlier one of the same plan.
func (m *Memory) Remember(entry *Entry) {
	plan := entry.Trial.Faults
	m.Begin(plan, entry.Trial.Started)
	delete(m.Covers, plan)
	m.Entries = slices.DeleteFunc(m.Entries, func(earlier *Entry) bool { return earlier.Trial.Faults == plan })
	m.Entries = append(m.Entries, entry)
	if entry.Trial.Verdict == result.Pass {
		maps.DeleteFunc(m.Showing, func(_ string, suspect Suspect) bool { return suspect.Plan == plan })
	}
	for _, id := range result.IDs(entry.Trial.Findings) {
		if m.Showing[id].Plan == "" {
			m.Blame(entry, id)
		}
	}
}

// Blame makes the entry's plan the one by which the findings are looked for again.
func (m *Memory) Blame(entry *Entry, ids ...string) {
	if m.Showing == nil {
		m.Showing = map[string]Suspect{}
	}
	for _, id := range ids {
		m.Showing[id] = Suspect{Plan: entry.Trial.Faults, Kind: entry.Candidate.Kind, Parts: entry.Candidate.Parts}
	}
}

// Combinations returns the pairs and the orders that have shown a finding.
func (m *Memory) Combinations(singles []strategy.Candidate) []strategy.Candidate {
	var all []strategy.Candidate
	for _, id := range slices.Sorted(maps.Keys(m.Showing)) {
		suspect := m.Showing[id]
		c, isThere := strategy.Recombined(singles, suspect.Kind, suspect.Parts)
		c.Ambiguous = c.String() != suspect.Plan
		if isThere && !slices.ContainsFunc(all, func(other strategy.Candidate) bool { return other.String() == c.String() }) {
			all = append(all, c)
		}
	}
	return all
}
