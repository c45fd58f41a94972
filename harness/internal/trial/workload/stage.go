package workload

import (
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// stageOf says how far a pod is, much as kubectl get does.
func stageOf(pod *object.Object) string {
	phase := object.Text(pod, "status", "phase")
	switch {
	case pod == nil:
		return trace.StageGone
	case pod.GetDeletionTimestamp() != nil:
		return "Terminating"
	case phase == "Succeeded":
		return trace.StageCompleted
	case phase == "Failed":
		return phase
	case object.Is(pod, "Ready"):
		return trace.StageReady
	}
	for _, status := range object.Items(pod, "status", "initContainerStatuses") {
		reason := object.Text(status, "state", "waiting", "reason")
		isRunning := object.Text(status, "state", "running", "startedAt") != ""
		switch {
		case object.Is(pod, "Initialized"):
		case isRunning:
			return "Init: " + object.Text(status, "name")
		case reason != "" && reason != "PodInitializing":
			return "Init: " + reason
		}
	}
	for _, status := range object.Items(pod, "status", "containerStatuses") {
		reason := object.Text(status, "state", "waiting", "reason")
		if reason != "" {
			return reason
		}
	}
	if phase == "Running" {
		return "Not ready"
	}
	return "Pending"
}
