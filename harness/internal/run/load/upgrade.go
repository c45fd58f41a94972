package load

import (
	"cmp"
	"maps"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/scenario"
)

// prepareWithUpgrade reads the files of a scenario that has a from. Its images are checked against both charts, and are
// optional from then on, since a plan without the upgrade has no use for the earlier chart's.
func (l *Loaded) prepareWithUpgrade() (err error) {
	strict := l.Sample
	if strict.LastChart() < 0 {
		return strict.Errorf("from", "the setup has no chart to upgrade to")
	}
	l.UpgradesFrom = cmp.Or(l.From.Chart, &scenario.Chart{Path: l.From.Path})
	l.Images = maps.Clone(l.Images)
	for key, image := range l.Images {
		image.Optional = true
		l.Images[key] = image
	}
	l.Sample = strict.Derive(func(p *plan.Plan) { p.Images = l.Images })
	l.Inputs, err = preflight.Prepare(l.Sample)
	if err != nil {
		return err
	}
	earlier, upgrade := strict.StartingFrom(*l.UpgradesFrom, l.Inputs.ReleaseOf(strict).Name)
	_, err = preflight.Prepare(earlier.WithSteps(upgrade))
	return err
}
