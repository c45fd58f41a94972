package life

import (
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

func (d deriver) upgrades() []Life {
	if len(d.newPods()) == 0 {
		return nil
	}
	return []Life{d.life(Upgrade, "", d.newPods(), rest("upgraded"))}
}

func (d deriver) uninstalls() []Life { return nil }
