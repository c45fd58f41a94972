package judge

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// harmsOf returns the rule for one kind of harm, which the trial has found by comparing its way with the clean runs'.
func harmsOf(deed trace.Deed) func(*judging) []suspicion {
	return func(h *judging) []suspicion {
		var found []suspicion
		for _, harm := range h.end().Harms {
			if harm.Deed == deed && !h.hasWorkUndone() && !h.faultGivesCause(deed) {
				found = append(found, suspicion{
					program: harm.Program, object: generated.ReplaceAllString(harm.Object.String(), "-*"), field: harm.Field, message: harm.Text, isMinor: harm.Minor,
				})
			}
		}
		return found
	}
}

// faultGivesCause reports whether a fault has itself changed objects, which a program rightly follows.
func (h *evidence) faultGivesCause(deed trace.Deed) bool {
	return slices.ContainsFunc(h.Plan.Faults, func(f scenario.Fault) bool {
		family := faultkind.Of(f.Kind()).Family
		takesPodsDown := f.Unready != nil && deed == trace.Disrupts
		return family == faultkind.Change || family == faultkind.Rotation && deed != trace.Orphans || takesPodsDown
	})
}
