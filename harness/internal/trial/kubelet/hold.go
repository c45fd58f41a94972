package kubelet

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
)

// Hold is asked before a pod leaves a stage, as the key at of a fault spells those. The stage "" is Running and not Ready.
// It returns nil, or else a channel that is closed when it lets the pod go.
type Hold func(pod *object.Object, stage string) <-chan struct{}

// AddHold adds a reason for which pods may be kept at a stage.
func (k *Kubelet) AddHold(hold Hold) { k.holds = append(k.holds, hold) }

// HeldAt is all the holds as one. When its channel is closed, another may still keep the pod.
func (k *Kubelet) HeldAt(pod *object.Object, stage string) <-chan struct{} {
	var released <-chan struct{}
	for _, hold := range k.holds {
		own := hold(pod, stage) // each is asked, since each records its own misses
		released = cmp.Or(released, own)
	}
	return released
}

// Held reports whether the pod is kept from being Ready.
func (k *Kubelet) Held(pod *object.Object) bool { return k.HeldAt(pod, "") != nil }

// progressOf returns how far a pod in which nothing runs can get now. It never goes back to a stage that it has left.
func (k *Kubelet) progressOf(o *object.Object, pod *corev1.Pod, hasSources bool) progress {
	if !hasSources || pod.Status.PodIP == "" && k.HeldAt(o, faultkind.Pulling) != nil {
		return progress{}
	}
	reached := progress{hasImages: true}
	for i, container := range pod.Spec.InitContainers {
		wasPassed := i < len(pod.Status.InitContainerStatuses) && pod.Status.InitContainerStatuses[i].Ready
		if !wasPassed && k.HeldAt(o, faultkind.InitStage+container.Name) != nil {
			return reached
		}
		reached.initialized++
	}
	reached.ready = !k.Held(o)
	return reached
}
