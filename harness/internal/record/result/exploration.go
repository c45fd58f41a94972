package result

import "slices"

// Exploration is what explore learned, tried and found.
type Exploration struct {
	// Dependencies are what the programs used in the clean runs.
	Dependencies []string `json:"dependencies"`
	// Coverage counts the plans of each kind.
	Coverage []Coverage `json:"coverage"`
	// Flaws are what it has confirmed.
	Flaws []Flaw `json:"flaws"`
	// Plans holds those with one fault, tried or not.
	Plans []PlanOutcome `json:"plans,omitempty"`
	// Pools counts the trials that screened several faults at once.
	Pools int `json:"pools,omitempty"`
	// CoveredMs is how long it took until every plan with one fault was covered, if it got that far.
	CoveredMs int64 `json:"coveredMs,omitempty"`
	// Resumed counts the plans that an earlier run had tried.
	Resumed int `json:"resumed,omitempty"`
	// Untried describes the plans that the budget had no time for, and Elsewhere those that are other shards'.
	Untried   []string `json:"untried"`
	Elsewhere []string `json:"elsewhere,omitempty"`
	// Unreached names the lives that the budget had no time to learn, whose plans are therefore not counted anywhere.
	Unreached []string `json:"unreached,omitempty"`
	// Unconfirmed describes the plans whose failure could not be settled: it did not come back, or the time ran out.
	Unconfirmed []string `json:"unconfirmed,omitempty"`
	// Doubts say why an exploration without a finding is inconclusive.
	Doubts []string `json:"doubts,omitempty"`
	// Warnings are true, and probably harmless.
	Warnings []Warning `json:"warnings,omitempty"`
	// LeftOut names what differs between the clean runs, and so is not compared.
	LeftOut []string `json:"leftOut,omitempty"`
	// Notes are things worth knowing, such as why a life has no plans.
	Notes []string `json:"notes,omitempty"`
	// Like is set by `--like`.
	Like *Likeness `json:"like,omitempty"`
}

// Warning is something true and probably harmless, with the plans in which it showed.
type Warning struct {
	Finding
	// Plans describes each in which it showed.
	Plans []string `json:"plans"`
}

// AllFlaws returns each flaw, and each further way in which one shows.
func (e *Exploration) AllFlaws() []*Flaw {
	var all []*Flaw
	for i := 0; e != nil && i < len(e.Flaws); i++ {
		all = append(all, &e.Flaws[i])
		for j := range e.Flaws[i].Also {
			all = append(all, &e.Flaws[i].Also[j])
		}
	}
	return all
}

// Coverage counts explore's plans of one kind.
type Coverage struct {
	// Kind is a kind of plan or a life. It has Planned plans, of which so many have Passed.
	Kind    string `json:"kind"`
	Planned int    `json:"planned"`
	Passed  int    `json:"passed"`
	// Excused counts those of the passed plans in which a gate did not succeed, and was right not to.
	Excused int `json:"excused,omitempty"`
	// Screened counts those of the passed plans that had no trial of their own, but shared one with others.
	Screened int `json:"screened,omitempty"`
	// Same counts the plans that were left out, since another stands for them.
	Same int `json:"same,omitempty"`
	// Failed counts those with a finding.
	Failed int `json:"failed"`
	// Inconclusive plans never fired, or failed in a way that did not come back.
	Inconclusive int `json:"inconclusive"`
}

// Flaw is a family of faults in one dependency that the programs cannot take, at its smallest.
type Flaw struct {
	// Summary says in one sentence who cannot take what, and what then goes wrong.
	Summary string `json:"summary,omitempty"`
	// Blame is set if one of your tests fails, and says whether that is due to the test or to the operator.
	Blame *Blame `json:"blame,omitempty"`
	// Showed of Runs is how often its scenario had the findings.
	Runs   int `json:"runs,omitempty"`
	Showed int `json:"showed,omitempty"`
	// Also holds other findings that faults of the same family give, in the same dependency or alike in others of its resource. Each has its own scenario.
	Also []Flaw `json:"also,omitempty"`
	// IDs are those of the findings that it stands for. Its trial may show others too.
	IDs []string `json:"ids,omitempty"`
	// Trial is the smallest one that shows it.
	Trial Trial `json:"trial"`
	// ConfirmedOn names the clocks on which it came back, if explore ran on the skipping one.
	ConfirmedOn []string `json:"confirmedOn,omitempty"`
	// Scenario is the file to check in, relative to the results' folder.
	Scenario string `json:"scenario"`
	// CheckedIn is set if the repository has that file already, and is its path from the root.
	CheckedIn string `json:"checkedIn,omitempty"`
	// Plans describes the faults of each plan in which it showed.
	Plans []string `json:"plans,omitempty"`
}

// PlanOutcome is what came of one of explore's plans.
type PlanOutcome struct {
	// Faults describes the plan.
	Faults string `json:"faults"`
	// Kind is its line in the coverage, and Dependency what its fault is in.
	Kind       string `json:"kind"`
	Dependency string `json:"dependency"`
	// Outcome is `passed`, `excused`, `failed`, `never fired`, `inconclusive`, `left out` or `untried`.
	Outcome string `json:"outcome"`
	// How is `alone` for a plan that had a trial of its own, `pooled` for one that was screened, and `same` for one that was left out.
	How string `json:"how,omitempty"`
	// Pool is the folder of the trial that screened it.
	Pool string `json:"pool,omitempty"`
	// SameAs describes the plan that stands for one that was left out.
	SameAs string `json:"sameAs,omitempty"`
}

// The Outcome of a plan that has no trial.
const (
	Untried = "untried"
	LeftOut = "left out"
)

// How a plan was covered.
const (
	Alone  = "alone"
	Pooled = "pooled"
	Same   = "same"
)

// Untried counts the plans that are not covered in any way.
func (c Coverage) Untried() int { return c.Planned - c.Passed - c.Failed - c.Inconclusive - c.Same }

// Warn lists a warning once, with all the plans that show it.
func (e *Exploration) Warn(warning Finding, plans ...string) {
	i := slices.IndexFunc(e.Warnings, func(listed Warning) bool { return listed.ID == warning.ID })
	if i < 0 {
		i = len(e.Warnings)
		e.Warnings = append(e.Warnings, Warning{Finding: warning})
	}
	for _, plan := range plans {
		if !slices.Contains(e.Warnings[i].Plans, plan) {
			e.Warnings[i].Plans = append(e.Warnings[i].Plans, plan)
		}
	}
}
