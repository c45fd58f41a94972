package pod

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/trial/kubelet"
	"github.com/tardy/tardy/harness/internal/trial/program"
	"github.com/tardy/tardy/harness/internal/trial/world"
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
		m.setState(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: m.worker.World.Timestamp()}})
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
	ended := &corev1.ContainerStateTerminated{ExitCode: int32(run.Code), Reason: "Completed", Message: message, FinishedAt: m.worker.World.Timestamp()}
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

// retryPause is for a status that the server has refused, as it does while a webhook is down.
const retryPause = 100 * time.Millisecond

// keepStatus writes the pod's status after each change, and removes the pod once it is deleted and has stopped.
func (w *worker) keepStatus(ctx context.Context) error {
	refused := ""
	for {
		select {
		case <-w.changed:
		case <-ctx.Done():
			return nil
		}
		pod := w.latest.Load()
		err := w.writeStatus(ctx, pod.DeepCopy())
		switch {
		case apierrors.IsNotFound(err):
			return nil
		case err == nil, ctx.Err() != nil, apierrors.IsConflict(err): // a newer pod is on its way here
			continue
		case refused != pod.ResourceVersion:
			refused = pod.ResourceVersion
			w.World.Refused(w.id, "do the kubelet's work for "+w.id.String(), err)
		}
		_ = w.World.Nap(ctx, retryPause) // the loop sees the trial's end
		world.Wake(w.changed)
	}
}

func (w *worker) writeStatus(ctx context.Context, pod *corev1.Pod) error {
	pods := w.World.Client.Core.Pods(w.id.Namespace)
	if hasEnded(pod) && pod.DeletionTimestamp != nil {
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	}
	if hasEnded(pod) {
		return nil
	}
	before := pod.Status.DeepCopy()
	current := w.World.Mirror.Get(w.id)
	w.fillStatus(pod, !w.hasReadyContainer() || current != nil && w.HeldAt(current, "") != nil)
	if equality.Semantic.DeepEqual(before, &pod.Status) || !w.World.Omissions.AllowsStatus(pod) {
		return nil
	}
	defer w.World.Meter.Work()()
	_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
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
	status.StartTime = cmp.Or(status.StartTime, new(w.World.Timestamp()))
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
	var unready []string
	for _, m := range w.members {
		own := m.statusToShow(held)
		if m.kind != initial && !own.Ready {
			unready = append(unready, own.Name)
		}
		if m.kind != regular {
			status.InitContainerStatuses = append(status.InitContainerStatuses, own)
			continue
		}
		status.ContainerStatuses = append(status.ContainerStatuses, own)
		if own.State.Waiting != nil && own.LastTerminationState.Terminated == nil && w.outcome == "" {
			status.Phase = corev1.PodPending
		}
	}
	w.fillConditions(pod, unready)
}

func (m *member) statusToShow(held bool) corev1.ContainerStatus {
	status := m.status
	status.Ready = status.Ready && (!held || m.kind != regular)
	if status.State == (corev1.ContainerState{}) {
		status.State = kubelet.NotStarted(m.worker.pod)
	}
	return status
}

func (w *worker) fillConditions(pod *corev1.Pod, unready []string) {
	now := w.World.Timestamp()
	initialized := w.initialized || len(pod.Spec.InitContainers) == 0
	kubelet.SetCondition(pod, corev1.PodReadyToStartContainers, w.address.IsValid() && w.outcome == "", "", "", now)
	kubelet.SetCondition(pod, corev1.PodInitialized, initialized, "ContainersNotInitialized", "", now)
	reason := map[corev1.PodPhase]string{"": "ContainersNotReady", corev1.PodSucceeded: "PodCompleted", corev1.PodFailed: "PodFailed"}[w.outcome]
	message := fmt.Sprintf("containers with unready status: %v", unready)
	kubelet.SetCondition(pod, corev1.ContainersReady, len(unready) == 0, reason, message, now)
	if len(unready) == 0 {
		reason = "ReadinessGatesNotReady"
		message = ""
	}
	kubelet.SetCondition(pod, corev1.PodReady, len(unready) == 0 && kubelet.GatesAreOpen(pod), reason, message, now)
}
