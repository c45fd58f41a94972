package life

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/scenario"
)

// sharings use a finalizer for the other controller's change. It gives the operator no work, so the end is the same whenever
// it comes, and both a stale update and a stale patch of that list remove it.
func (d deriver) sharings() []Life {
	var steps []scenario.Step
	for _, id := range slices.Backward(d.sampleIDs()) {
		if len(d.Profile.EditsOf(id)) > 0 && len(steps) < learn.MaxAlike {
			added := patch("share", id, map[string]any{"metadata": map[string]any{"finalizers": []any{"tardy.invalid/other-controller"}}})[0]
			added.Patch.Manager = "other-controller"
			steps = append(steps, added)
		}
	}
	if steps == nil {
		return nil
	}
	return []Life{d.life(Share, "", steps, rest("shared"))}
}
