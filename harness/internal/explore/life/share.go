package life

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

// sharings use a finalizer for the other controller's change. It gives the operator no work, so the end is the same whenever
// it comes, and both a stale update and a stale patch of that list remove it.
func (d deriver) sharings() []Life {
	var steps []scenario.Step
	for i, step := range d.Plan.Steps {
		// Any other step might wait for the write that is to be held.
		if step.Apply == nil && steps != nil {
			d.Plan = d.Plan.Derive(func(p *plan.Plan) { p.Steps = p.Steps[:i:i] })
			break
		}
		for _, item := range d.Manifests[plan.Index("steps", i)] {
			if len(steps) < learn.MaxAlike && d.isEditedSample(item) {
				added := patch("share", d.identify(item), map[string]any{"metadata": map[string]any{"finalizers": []any{"tardy.invalid/other-controller"}}})[0]
				added.Patch.Manager = "other-controller"
				steps = append(steps, added)
			}
		}
	}
	if steps == nil {
		return nil
	}
	return []Life{d.life(Share, "", steps, rest("shared"))}
}

func (d deriver) isEditedSample(item manifest.Item) bool {
	id := d.identify(item)
	return len(d.Profile.EditsOf(id)) > 0 && slices.Contains(d.sampleIDs(), id)
}
