package pod

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/scenario"
)

// gate names both the scheduling gate and the readiness gate, which are Kubernetes' own ways to keep a pod at a stage.
const gate = "tardy.invalid/gate"

var (
	schedulingGate = corev1.PodSchedulingGate{Name: gate}
	readinessGate  = corev1.PodReadinessGate{ConditionType: gate}
)

// addGates adds only those that may be needed, since lifting one is a write that programs and their webhooks see.
func (n *RealNodes) addGates(spec *corev1.PodSpec) {
	mayBeHeld := func(stage string) bool {
		return slices.ContainsFunc(n.world.Plan.Faults, func(f scenario.Fault) bool { return f.Unready != nil && f.At == stage })
	}
	mustWait := mayBeHeld(faultkind.Unscheduled) || len(n.lacking(spec)) > 0
	select {
	case <-n.released:
	default:
		mustWait = true
	}
	if mustWait && spec.NodeName == "" && !slices.Contains(spec.SchedulingGates, schedulingGate) {
		spec.SchedulingGates = append(spec.SchedulingGates, schedulingGate)
	}
	if mayBeHeld("") && !slices.Contains(spec.ReadinessGates, readinessGate) {
		spec.ReadinessGates = append(spec.ReadinessGates, readinessGate)
	}
}

// keepGates opens and closes the pod's gates as the faults say, and gets its images, until it is deleted.
func (n *RealNodes) keepGates(p *Pod) error {
	for {
		changed := p.Changes.Next()
		latest, current := p.Latest(), n.world.Mirror.Get(p.ID)
		err := n.provide(p.Life, n.lacking(&latest.Spec))
		var released <-chan struct{}
		switch {
		case err != nil || current == nil:
		case slices.Contains(latest.Spec.SchedulingGates, schedulingGate):
			released = n.HeldAt(current, faultkind.Unscheduled)
			if released == nil {
				err = n.patch(p, fmt.Sprintf(`"spec": {"schedulingGates": [{"name": %q, "$patch": "delete"}]}`, gate))
			}
		case slices.Contains(latest.Spec.ReadinessGates, readinessGate) && latest.Status.Phase == corev1.PodRunning:
			released = n.HeldAt(current, "")
			if isOpen := released == nil; isOpen != object.Is(current, gate) {
				status := map[bool]corev1.ConditionStatus{true: corev1.ConditionTrue, false: corev1.ConditionFalse}[isOpen]
				err = n.patch(p, fmt.Sprintf(`"status": {"conditions": [{"type": %q, "status": %q}]}`, gate, status), "status")
			}
		}
		if err != nil {
			return err
		}
		select {
		case <-changed:
		case <-released:
		case <-p.Life.Done():
			return nil
		}
	}
}

// toOpenGate bounds the tries, which a webhook may refuse.
const toOpenGate = 30 * time.Second

// patch takes the members of a strategic merge patch.
func (n *RealNodes) patch(p *Pod, members string, subresource ...string) error {
	defer n.world.Meter.Work()()
	limited, cancel := context.WithTimeout(p.Life, n.world.Plan.Scale(toOpenGate))
	defer cancel()
	err := apply.Persist(limited, true, func() error {
		_, err := n.world.Client.Core.Pods(p.ID.Namespace).Patch(limited, p.ID.Name, types.StrategicMergePatchType, []byte("{"+members+"}"), metav1.PatchOptions{}, subresource...)
		return cluster.IgnoreMissing(err)
	})
	if err != nil {
		return fmt.Errorf("changing Tardy's gate of %s: %w", p.ID, err)
	}
	return nil
}
