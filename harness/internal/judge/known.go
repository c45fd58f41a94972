package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/record/result"
)

// FailsWithoutFaults is among the rules of a trial whose scenario has a knownFailure, and is broken for another reason.
const FailsWithoutFaults = "fails-without-faults"

// decideKnown gives the verdict for a scenario with a knownFailure, each entry of which is a judge or a finding's id.
func (h *judging) decideKnown(unfired bool) {
	known, unlisted := compareKnown(h.Plan.KnownFailure, h.outcome)
	regardless, found := h.failsWithoutFaults()
	listed := strings.Join(h.Plan.KnownFailure, ", ")
	h.decide()
	switch {
	case found && !unfired:
		h.applied(FailsWithoutFaults)
		h.outcome.Reasons = []string{"this is not the known failure, since the scenario fails without its faults too: " + regardless.Message}
	case len(unlisted) > 0:
		h.outcome.Reasons = []string{fmt.Sprintf("knownFailure lists [%s], which does not cover %s", listed, strings.Join(unlisted, ", "))}
	// What was doubted, or never judged, may be a finding that the entries do not cover.
	case len(h.doubts) > 0:
		h.outcome.Verdict = result.Inconclusive
		h.outcome.Reasons = h.doubts
		h.outcome.Doubts = nil
	case len(known.Absent) > 0:
		h.outcome.Verdict = result.Fail
		h.outcome.Known = &known
		h.outcome.Reasons = []string{fmt.Sprintf("the known failure %s did not show; if the bug is fixed, remove it from knownFailure", strings.Join(known.Absent, ", "))}
	default:
		h.outcome.Verdict = result.Pass
		h.outcome.Known = &known
		h.outcome.Reasons = []string{"the known failure of " + listed + " is still there"}
	}
}

// compareKnown sorts the entries by whether a finding shows them, and returns the ids of the findings that none covers.
func compareKnown(entries []string, outcome *Judged) (known result.Known, unlisted []string) {
	known = result.Known{Shown: []string{}, Absent: []string{}}
	for _, entry := range entries {
		if slices.ContainsFunc(slices.Concat(outcome.Findings, outcome.Warnings), func(f result.Finding) bool { return f.Judge == entry || f.Has(entry) }) {
			known.Shown = append(known.Shown, entry)
		} else {
			known.Absent = append(known.Absent, entry)
		}
	}
	for _, f := range outcome.Findings {
		if !slices.Contains(entries, f.Judge) && !slices.ContainsFunc(entries, f.Has) {
			unlisted = append(unlisted, f.ID)
		}
	}
	return known, unlisted
}

// failsWithoutFaults returns a finding of the run without faults that is about the same program or the same symptom
// as one of this trial's.
func (h *judging) failsWithoutFaults() (result.Finding, bool) {
	for _, control := range h.events[0].WithoutFaults {
		for _, f := range h.outcome.Findings {
			sameSymptom := f.Rule == control.Rule && f.Object == control.Object && f.Field == control.Field
			if f.Program == control.Program && (f.Program != "" || sameSymptom) {
				return control, true
			}
		}
	}
	return result.Finding{}, false
}
