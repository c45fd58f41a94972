package result

// Exploration is what explore learned, tried and found.
type Exploration struct {
	// Dependencies are what the programs used in the clean runs.
	Dependencies []string   `json:"dependencies"`
	Coverage     []Coverage `json:"coverage"`
	Flaws        []Flaw     `json:"flaws"`
	// Plans holds those with one fault, tried or not.
	Plans []PlanOutcome `json:"plans,omitempty"`
	// Resumed counts the plans that an earlier run had tried.
	Resumed int `json:"resumed,omitempty"`
	// Untried describes the plans that the budget had no time for, and Elsewhere those that are other shards'.
	Untried   []string `json:"untried"`
	Elsewhere []string `json:"elsewhere,omitempty"`
	// Unconfirmed describes the plans that failed too late in the budget to be run again.
	Unconfirmed []string `json:"unconfirmed,omitempty"`
	Notes       []string `json:"notes,omitempty"`
}

// Coverage counts explore's plans of one kind.
type Coverage struct {
	Kind    string `json:"kind"`
	Planned int    `json:"planned"`
	Passed  int    `json:"passed"`
	Failed  int    `json:"failed"`
	// Inconclusive plans never fired, or failed in a way that did not come back.
	Inconclusive int `json:"inconclusive"`
}

// Flaw is one cause of findings, at its smallest.
type Flaw struct {
	// IDs are those of the findings that it stands for. Its trial may show others too.
	IDs   []string `json:"ids,omitempty"`
	Trial Trial    `json:"trial"`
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
	Faults string `json:"faults"`
	// Kind is its line in the coverage, and Dependency what its fault is in.
	Kind       string `json:"kind"`
	Dependency string `json:"dependency"`
	// Outcome is passed, failed, never fired, inconclusive or untried.
	Outcome string `json:"outcome"`
}

// Untried is the Outcome of a plan that has no trial.
const Untried = "untried"
