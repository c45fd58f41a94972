package result

import (
	"fmt"
	"slices"
)

// Known is what became, in one trial, of the entries of its scenario's knownFailure. It is set only if the trial
// proves something, and has no finding that the entries do not cover.
type Known struct {
	Shown  []string `json:"shown"`
	Absent []string `json:"absent"`
}

// AwaitsOthers reports whether the trial fails only because a known failure did not show, as it may with another seed.
func (t Trial) AwaitsOthers() bool { return t.Verdict == Fail && t.Known != nil }

// SettleKnown passes the trials that lack a known failure which another trial of their scenario shows. The trials are
// those of one run. It returns the indexes of those that it changed.
func SettleKnown(trials []Trial) []int {
	type entry struct{ scenario, name string }
	shownBy := map[entry]int64{}
	for _, t := range trials {
		for i := 0; t.Known != nil && i < len(t.Known.Shown); i++ {
			shownBy[entry{t.Scenario, t.Known.Shown[i]}] = t.Seed
		}
	}
	var changed []int
	for i, t := range trials {
		if !t.AwaitsOthers() {
			continue
		}
		var reasons []string
		for _, name := range t.Known.Absent {
			seed, shown := shownBy[entry{t.Scenario, name}]
			if shown {
				reasons = append(reasons, fmt.Sprintf("the known failure %s did not show in this trial, but did with seed %d", name, seed))
			}
		}
		if len(reasons) == len(t.Known.Absent) {
			trials[i].Verdict = Pass
			trials[i].Reasons = reasons
			changed = append(changed, i)
		}
	}
	return changed
}

// KnownFinding is one that the user gave as known, and what became of it in this run.
type KnownFinding struct {
	// ID is a finding's id or a judge's name, and From the file that has it.
	ID   string `json:"id"`
	From string `json:"from"`
	// Shown says whether a trial had it. Message, Dir and Again are then those of the first that did.
	Shown   bool   `json:"shown"`
	Message string `json:"message,omitempty"`
	Dir     string `json:"dir,omitempty"`
	Again   string `json:"again,omitempty"`
}

// IsKnown reports whether the trial has findings, and all of them are let through: by its scenario's knownFailure, or
// because the user gave them as known.
func (t Trial) IsKnown() bool {
	isNew := func(f Finding) bool { return f.KnownFrom == "" }
	return len(t.Findings) > 0 && (t.Verdict == Pass || !slices.ContainsFunc(t.Findings, isNew))
}

// IsKnown reports whether the user gave all the findings that it stands for as known.
func (f Flaw) IsKnown() bool {
	isNew := func(finding Finding) bool { return finding.KnownFrom == "" && slices.Contains(f.IDs, finding.ID) }
	isOwnKnown := f.Trial.IsKnown() || len(f.IDs) > 0 && !slices.ContainsFunc(f.Trial.Findings, isNew)
	return isOwnKnown && !slices.ContainsFunc(f.Also, func(also Flaw) bool { return !also.IsKnown() })
}

// NewFlaws returns those that are not known.
func (e *Exploration) NewFlaws() []Flaw {
	if e == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.Flaws), Flaw.IsKnown)
}

// AbsentKnown introduces the known findings that did not show. It calls them gone only if all that was planned has run.
func (r *Result) AbsentKnown() string {
	isPartial := len(r.Trials) == 0 || len(r.Trials) < r.Planned || r.Run != nil && !r.Run.Finished || r.Report != nil && len(r.Report.Missing) > 0
	if isPartial || r.Exploration != nil && len(r.Exploration.Untried)+len(r.Exploration.Elsewhere) > 0 {
		return "known, and not seen in the part that was run"
	}
	return "known, and no longer showing"
}
