// Package workload follows whether the workloads whose pods run are available, and records each change of that.
package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// State is how a workload stands.
type State struct {
	// Found says what is wrong. It is empty for one that is available, or has succeeded.
	Found string
	// Ends says that it is meant to run to an end, and Final that it has failed for good.
	Ends, Final bool
}

// StateOf returns the state of a workload that exists. Its pods only add detail to Found.
func StateOf(id object.ID, o *object.Object, pods []*object.Object) State {
	state := State{Ends: manifest.IsJob(id)}
	lack := ""
	switch id.Resource {
	case object.Pods.Key():
		state.Ends = object.Text(o, "spec", "restartPolicy") != string(corev1.RestartPolicyAlways)
		state.Final = object.Text(o, "status", "phase") == string(corev1.PodFailed)
		isDone := object.Text(o, "status", "phase") == string(corev1.PodSucceeded) || !state.Ends && object.Is(o, "Ready")
		lack = lackOf(state, isDone)
	case "jobs.batch":
		state.Final = object.Is(o, "Failed") || object.Is(o, "FailureTarget")
		lack = lackOf(state, object.Is(o, "Complete") || object.Is(o, "Suspended"))
	default:
		lack = lackOf(state, isAvailable(o))
	}
	if lack != "" && o.GetDeletionTimestamp() == nil {
		state.Found = fmt.Sprintf("%s %s%s", id, lack, detail(o, pods))
	}
	return state
}

func lackOf(state State, isDone bool) string {
	switch {
	case isDone:
		return ""
	case state.Final:
		return "has failed"
	case state.Ends:
		return "has not ended"
	}
	return "is not available"
}

// isAvailable adds to kstatus where that does not look at the pods, as for a StatefulSet that is updated by hand.
// Helm does not ask kstatus about a Deployment that is paused.
func isAvailable(o *object.Object) bool {
	wanted, _, _ := unstructured.NestedInt64(o.Object, "spec", "replicas")
	available, _, _ := unstructured.NestedInt64(o.Object, "status", "availableReplicas")
	isPaused, _, _ := unstructured.NestedBool(o.Object, "spec", "paused")
	return available >= wanted && (isPaused || Unready(o) == "")
}

// Unready says why helm --wait would not take an object of any kind for ready, or is "".
func Unready(o *object.Object) string {
	result, err := kstatus.Compute(o)
	switch {
	case err != nil:
		return err.Error()
	case result.Status == kstatus.CurrentStatus:
		return ""
	}
	return cmp.Or(result.Message, result.Status.String())
}

// detail says why, as the end of a sentence. It names no pod, since those are named anew in each trial.
func detail(o *object.Object, pods []*object.Object) string {
	for _, condition := range object.Conditions(o) {
		if condition.Status == "True" && slices.Contains([]string{"ReplicaFailure", "FailureTarget", "Failed"}, condition.Type) {
			return ": " + condition.Message
		}
	}
	for _, pod := range pods {
		status := object.As[corev1.Pod](pod).Status
		for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
			if !c.Ready {
				return fmt.Sprintf(": its container %s %s", c.Name, describe(c))
			}
		}
	}
	return ""
}

func describe(c corev1.ContainerStatus) string {
	ended := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
	switch {
	case c.State.Waiting != nil && c.State.Waiting.Reason == "CreateContainerConfigError":
		return "cannot start: " + c.State.Waiting.Message
	case c.State.Waiting != nil && strings.Contains(c.State.Waiting.Reason, "Image"):
		// The kubelet's reason and message alternate between its tries, so they are left out.
		return "cannot get its image " + c.Image
	case c.State.Running != nil && ended == nil:
		return "runs and is not ready"
	case c.State.Running != nil:
		return fmt.Sprintf("runs again after it exited %d, and is not ready", ended.ExitCode)
	case ended != nil:
		return fmt.Sprintf("exited %d", ended.ExitCode)
	}
	return "has not started"
}
