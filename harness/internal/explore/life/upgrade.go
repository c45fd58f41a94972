package life

import (
	"cmp"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// newPods does what kubectl rollout restart does, to each operator's workload.
func (d deriver) newPods() []scenario.Step {
	annotations := map[string]any{"annotations": map[string]any{"kubectl.kubernetes.io/restartedAt": "2030-01-01T00:00:00Z"}}
	var steps []scenario.Step
	for _, w := range d.Profile.Workloads {
		isCaller := slices.ContainsFunc(d.Profile.Callers, func(program string) bool { return plan.WorkloadOf(program) == w.Name })
		if isCaller && w.ID.IsOne() && w.ID.Resource != object.Pods.Key() {
			steps = append(steps, patch("roll-out", w.ID, map[string]any{"spec": map[string]any{"template": map[string]any{"metadata": annotations}}})...)
		}
	}
	return steps
}

// upgrades go from an earlier chart if there is one, and otherwise only give the operators new pods.
func (d deriver) upgrades() []Life {
	var upgrade []scenario.Step
	if d.Release != nil {
		earlier, step := d.Plan.StartingFrom(*cmp.Or(d.From, d.Plan.Setup[d.Plan.LastChart()].Chart), d.Release.Name)
		upgrade, d.Plan = []scenario.Step{step}, earlier
	}
	if d.From == nil {
		upgrade = append(upgrade, d.newPods()...)
	}
	if d.From == nil && len(d.newPods()) == 0 {
		return nil
	}
	l := d.life(Upgrade, "", upgrade, rest("upgraded"))
	l.HasOtherSetup = d.From != nil
	return []Life{l}
}

// uninstalls let the operators come to rest first, since one that is removed in the middle of its work is not to blame for that.
func (d deriver) uninstalls() []Life {
	if d.Release == nil || len(d.newPods()) == 0 {
		return nil
	}
	_, install := d.Plan.StartingFrom(scenario.Chart{}, d.Release.Name)
	install.Name = "install"
	uninstall := scenario.Step{Name: "uninstall", Uninstall: d.Release.Namespace + "/" + d.Release.Name, WaitUntilGone: true, Timeout: plan.PatientRest}
	ids := d.sampleIDs()
	l := d.life(Uninstall, "", deleteAll(ids...), awaitGone(ids...), rest("deleted"), []scenario.Step{uninstall, install}, d.applies, rest("installed-again"))
	l.Repeated = 1
	return []Life{l}
}
