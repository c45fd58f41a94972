package kubelet

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// schedule binds each pod to the one node, unless a fault keeps it unscheduled.
func (k *Kubelet) schedule(ctx context.Context, changes <-chan struct{}) error {
	bound := map[types.UID]bool{} // which the mirror shows a little later
	for {
		select {
		case <-changes:
		case <-k.revisited:
		case <-ctx.Done():
			return nil
		}
		isSettled := true
		for _, o := range k.world.Mirror.List(object.Pods.ID("", "")) {
			if object.Text(o, "spec", "nodeName") != "" || bound[o.GetUID()] {
				continue
			}
			pod := object.As[corev1.Pod](o)
			var err error
			switch {
			case hasEnded(pod), pod.DeletionTimestamp != nil, len(pod.Spec.SchedulingGates) > 0:
			case k.HeldAt(o, faultkind.Unscheduled) != nil:
				err = k.changeStatus(ctx, pod, k.markUnschedulable)
			default:
				err = k.bind(ctx, pod)
				bound[pod.UID] = err == nil
			}
			isSettled = k.needsNoRetry(ctx, pod, err) && isSettled
		}
		if !isSettled {
			_ = k.world.Nap(ctx, retryPause) // the loop sees the trial's end
			world.Wake(k.revisited)
		}
	}
}

func (k *Kubelet) markUnschedulable(pod *corev1.Pod) {
	setCondition(pod, corev1.PodScheduled, false, corev1.PodReasonUnschedulable, "0/1 nodes are available: 1 node(s) were unschedulable.", k.world.Timestamp())
}

func (k *Kubelet) bind(ctx context.Context, pod *corev1.Pod) error {
	defer k.world.Meter.Work()()
	return k.world.Client.Core.Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID}, Target: corev1.ObjectReference{Kind: "Node", Name: cluster.NodeName},
	}, metav1.CreateOptions{})
}
