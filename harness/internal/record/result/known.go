package result

import "fmt"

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
