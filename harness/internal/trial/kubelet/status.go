package kubelet

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

// setWaiting returns the state before.
func (m *member) setWaiting(reason, message string) (before corev1.ContainerState) {
	m.worker.change(func() {
		before = m.status.State
		m.setState(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
	})
	return before
}

func (m *member) setState(state corev1.ContainerState) {
	if m.status.State.Terminated != nil {
		m.status.LastTerminationState = m.status.State
	}
	m.status.State = state
	m.status.Ready = false
	m.status.Started = new(false)
}

func (m *member) setRunning(restarts int) {
	m.worker.change(func() {
		m.setState(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: m.worker.world.Timestamp()}})
		m.status.RestartCount = int32(restarts)
		m.status.ContainerID = fmt.Sprintf("tardy://%s-%s-%d", m.worker.pod.UID, m.spec.Name, restarts)
	})
}

// setProbed says that it has passed its startup probe, and whether it passes its readiness probe.
func (m *member) setProbed(ready bool) {
	m.worker.change(func() {
		m.status.Started = new(true)
		m.status.Ready = ready && m.kind != initial
	})
	m.setStarted()
}

func (m *member) setEnded(run program.Run, message string) {
	ended := &corev1.ContainerStateTerminated{ExitCode: int32(run.Code), Reason: "Completed", Message: message, FinishedAt: m.worker.world.Timestamp()}
	if run.Code != 0 {
		ended.Reason = "Error"
	}
	m.worker.change(func() {
		ended.ContainerID = m.status.ContainerID
		if m.status.State.Running != nil {
			ended.StartedAt = m.status.State.Running.StartedAt
		}
		m.setState(corev1.ContainerState{Terminated: ended})
		m.status.Ready = m.kind == initial && run.Code == 0
	})
}

func (w *worker) hasReadyContainer() bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.ContainsFunc(w.members, func(m *member) bool { return m.kind == regular && m.status.Ready })
}

func (w *worker) fillStatus(pod *corev1.Pod, held bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	status := &pod.Status
	status.StartTime = cmp.Or(status.StartTime, new(w.world.Timestamp()))
	status.HostIP = cluster.PlaceholderIP
	if w.address.IsValid() {
		status.PodIP = w.address.String()
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
	status.Phase = cmp.Or(w.outcome, corev1.PodRunning)
	if w.outcome != "" && w.isOverdue() {
		status.Reason = overdueReason
		status.Message = overdueMessage
	}
	status.InitContainerStatuses = nil
	status.ContainerStatuses = nil
	var unready, incomplete []string
	for _, m := range w.members {
		own := m.statusToShow(held)
		if m.kind != initial && !own.Ready {
			unready = append(unready, own.Name)
		}
		if m.kind != regular {
			status.InitContainerStatuses = append(status.InitContainerStatuses, own)
			if !own.Ready && !*own.Started {
				incomplete = append(incomplete, own.Name)
			}
			continue
		}
		status.ContainerStatuses = append(status.ContainerStatuses, own)
		if own.State.Waiting != nil && own.LastTerminationState.Terminated == nil && w.outcome == "" {
			status.Phase = corev1.PodPending
		}
	}
	w.fillConditions(pod, unready, incomplete)
}

func (m *member) statusToShow(held bool) corev1.ContainerStatus {
	status := m.status
	status.Ready = status.Ready && (!held || m.kind != regular)
	if status.State == (corev1.ContainerState{}) {
		status.State = notStarted(m.worker.pod)
	}
	return status
}

// notStarted is the state of a container whose turn has not come.
func notStarted(pod *corev1.Pod) corev1.ContainerState {
	reason := "ContainerCreating"
	if len(pod.Spec.InitContainers) > 0 {
		reason = "PodInitializing"
	}
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
}
