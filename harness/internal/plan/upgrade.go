package plan

import (
	"cmp"
	"slices"

	"github.com/tardy/tardy/harness/scenario"
)

// LastChart returns the index in the setup of the chart that upgrades are about, or -1. The earlier ones are what it needs.
func (p *Plan) LastChart() int {
	for i, m := range slices.Backward(p.Setup) {
		if m.Chart != nil {
			return i
		}
	}
	return -1
}

// StartingFrom returns the plan with an earlier chart in the place of its last one, and the step that upgrades that release
// to its own. The earlier chart has the same values, unless it has some itself.
func (p *Plan) StartingFrom(earlier scenario.Chart, release string) (*Plan, scenario.Step) {
	own := *p.Setup[p.LastChart()].Chart
	own.Release, own.Wait = release, true
	earlier.Release, earlier.Namespace, earlier.Helm = release, own.Namespace, cmp.Or(earlier.Helm, own.Helm)
	earlier.Wait = earlier.Wait || p.Setup[p.LastChart()].Chart.Wait
	if len(earlier.Values)+len(earlier.Set) == 0 {
		earlier.Values, earlier.Set = own.Values, own.Set
	}
	return p.Derive(func(p *Plan) { p.Setup[p.LastChart()].Chart = &earlier }), scenario.Step{Name: "upgrade", Chart: &own, Timeout: PatientRest}
}
