package kubelet

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// progress is how far a pod has got.
type progress struct {
	// hasImages says that its volumes are mounted and its images pulled.
	hasImages bool
	// initialized counts the init containers that are through.
	initialized int
	ready       bool
}

// advance sets the pod's status.
func advance(pod *corev1.Pod, reached progress, now metav1.Time) {
	status := &pod.Status
	if status.StartTime == nil {
		status.StartTime = &now
	}
	if reached.hasImages {
		status.PodIP = cluster.PlaceholderIP
		status.PodIPs = []corev1.PodIP{{IP: cluster.PlaceholderIP}}
	}
	isUp := reached.hasImages && reached.initialized == len(pod.Spec.InitContainers)
	// What a step or a program has written into the status of a running pod stays.
	wasUp := status.Phase == corev1.PodRunning && len(status.ContainerStatuses) > 0
	if isUp && wasUp && status.ContainerStatuses[0].Ready == reached.ready && isTrue(pod, corev1.PodReady) == (reached.ready && GatesAreOpen(pod)) {
		return
	}
	status.Phase = corev1.PodPending
	state := NotStarted(pod)
	if isUp {
		status.Phase = corev1.PodRunning
		state = runningSince(*status.StartTime)
	}
	setInitContainers(pod, reached, now)
	setContainers(pod, state, reached.ready, now)
}

// NotStarted is the state of a container whose turn has not come.
func NotStarted(pod *corev1.Pod) corev1.ContainerState {
	reason := "ContainerCreating"
	if len(pod.Spec.InitContainers) > 0 {
		reason = "PodInitializing"
	}
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
}

func runningSince(began metav1.Time) corev1.ContainerState {
	return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: began}}
}

func setInitContainers(pod *corev1.Pod, reached progress, now metav1.Time) {
	began := *pod.Status.StartTime
	pod.Status.InitContainerStatuses = nil
	var incomplete []string
	for i, container := range pod.Spec.InitContainers {
		isThrough := i < reached.initialized
		state := NotStarted(pod)
		switch {
		case isThrough && !manifest.IsSidecar(container):
			state = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: began, FinishedAt: began}}
		case i <= reached.initialized && reached.hasImages:
			state = runningSince(began)
		}
		if !isThrough {
			incomplete = append(incomplete, container.Name)
		}
		pod.Status.InitContainerStatuses = append(pod.Status.InitContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, State: state, Ready: isThrough,
			Started: new(state.Running != nil && isThrough == manifest.IsSidecar(container)),
		})
	}
	SetCondition(pod, corev1.PodInitialized, len(incomplete) == 0, "ContainersNotInitialized", fmt.Sprintf("containers with incomplete status: %v", incomplete), now)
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
	SetCondition(pod, corev1.ContainersReady, ready, "ContainersNotReady", "", now)
	reason := "ContainersNotReady"
	if ready {
		reason = "ReadinessGatesNotReady"
	}
	SetCondition(pod, corev1.PodReady, ready && GatesAreOpen(pod), reason, "", now)
}

func isTrue(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
}

// GatesAreOpen reports whether the condition of each readiness gate is true.
func GatesAreOpen(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool { return !isTrue(pod, gate.ConditionType) })
}

// SetCondition leaves out the reason and the message of one that holds.
func SetCondition(pod *corev1.Pod, kind corev1.PodConditionType, holds bool, reason, message string, now metav1.Time) {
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
