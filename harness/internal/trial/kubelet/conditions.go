package kubelet

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func isTrue(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
}

// gatesAreOpen reports whether the condition of each readiness gate is true.
func gatesAreOpen(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool { return !isTrue(pod, gate.ConditionType) })
}

// setCondition leaves out the reason and the message of one that holds.
func setCondition(pod *corev1.Pod, kind corev1.PodConditionType, holds bool, reason, message string, now metav1.Time) {
	wanted := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now}
	if !holds {
		wanted.Status = corev1.ConditionFalse
		wanted.Reason = reason
		wanted.Message = message
	}
	conditions := pod.Status.Conditions
	i := slices.IndexFunc(conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		pod.Status.Conditions = append(pod.Status.Conditions, wanted)
		return
	}
	if conditions[i].Status == wanted.Status {
		wanted.LastTransitionTime = conditions[i].LastTransitionTime
	}
	conditions[i] = wanted
}

func (w *worker) fillConditions(pod *corev1.Pod, unready, incomplete []string) {
	now := w.world.Timestamp()
	initialized := w.initialized || len(pod.Spec.InitContainers) == 0
	setCondition(pod, corev1.PodReadyToStartContainers, w.address.IsValid() && w.outcome == "", "", "", now)
	setCondition(pod, corev1.PodInitialized, initialized, "ContainersNotInitialized", fmt.Sprintf("containers with incomplete status: %v", incomplete), now)
	reason := map[corev1.PodPhase]string{"": "ContainersNotReady", corev1.PodSucceeded: "PodCompleted", corev1.PodFailed: "PodFailed"}[w.outcome]
	message := fmt.Sprintf("containers with unready status: %v", unready)
	setCondition(pod, corev1.ContainersReady, len(unready) == 0, reason, message, now)
	if len(unready) == 0 {
		reason = "ReadinessGatesNotReady"
		message = ""
	}
	setCondition(pod, corev1.PodReady, len(unready) == 0 && gatesAreOpen(pod), reason, message, now)
}
