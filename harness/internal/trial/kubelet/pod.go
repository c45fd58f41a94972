package kubelet

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/cluster"
)

// advance sets the pod's status, and reports whether that changed it.
func advance(pod *corev1.Pod, running, ready bool, now metav1.Time) bool {
	status := &pod.Status
	ready = ready && running
	phase := corev1.PodPending
	state := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}}
	if status.StartTime == nil {
		status.StartTime = &now
	}
	if running {
		phase = corev1.PodRunning
		state = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: *status.StartTime}}
		status.PodIP = cluster.PlaceholderIP
		status.PodIPs = []corev1.PodIP{{IP: cluster.PlaceholderIP}}
	}
	if status.Phase == phase && len(status.ContainerStatuses) > 0 && status.ContainerStatuses[0].Ready == ready &&
		isTrue(pod, corev1.PodReady) == (ready && GatesAreOpen(pod)) {
		return false
	}
	status.Phase = phase
	setContainers(pod, state, ready, now)
	return true
}

// stopped is the status of a pod whose containers were ended for its deletion. Jobs wait to see it.
func stopped(pod *corev1.Pod, now metav1.Time) corev1.PodStatus {
	pod.Status.Phase = corev1.PodFailed
	setContainers(pod, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 143, Reason: "Error", FinishedAt: now}}, false, now)
	return pod.Status
}

func setContainers(pod *corev1.Pod, state corev1.ContainerState, ready bool, now metav1.Time) {
	status := &pod.Status
	status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, State: state, Ready: ready, Started: new(state.Running != nil),
		})
	}
	for _, kind := range []corev1.PodConditionType{corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now}
		if !ready && kind != corev1.PodInitialized {
			condition.Status = corev1.ConditionFalse
			condition.Reason = "ContainersNotReady"
		} else if kind == corev1.PodReady && !GatesAreOpen(pod) {
			condition.Status = corev1.ConditionFalse
			condition.Reason = "ReadinessGatesNotReady"
		}
		status.Conditions = append(slices.DeleteFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }), condition)
	}
}

func isTrue(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
}

// GatesAreOpen reports whether the condition of each readiness gate is true.
func GatesAreOpen(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool { return !isTrue(pod, gate.ConditionType) })
}
