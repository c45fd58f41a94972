// Package workload follows whether the workloads whose pods run are available, and records each change of that.
package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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

// StateOf returns that of a workload that exists. Its pods only add to the words.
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
		lack = lackOf(state, hasReplicas(id, o))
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

func hasReplicas(id object.ID, o *object.Object) bool {
	count := func(fields ...string) int64 {
		number, _, _ := unstructured.NestedInt64(o.Object, fields...)
		return number
	}
	isCurrent := count("status", "observedGeneration") >= o.GetGeneration()
	wanted := count("spec", "replicas")
	switch id.Resource {
	case "cronjobs.batch":
		return true
	case "daemonsets.apps":
		return isCurrent && count("status", "numberAvailable") >= count("status", "desiredNumberScheduled")
	case "deployments.apps":
		// While a pod of an older template is left, that may be the one that is available.
		isCurrent = isCurrent && count("status", "updatedReplicas") == count("status", "replicas")
	}
	return isCurrent && count("status", "availableReplicas") >= wanted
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
