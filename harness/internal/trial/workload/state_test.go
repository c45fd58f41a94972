package workload

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
)

func TestAContainerThatIsNotReadySaysWhy(t *testing.T) {
	waiting := func(reason string) corev1.ContainerState {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: `secret "key" not found`}}
	}
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	exited := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 3}}
	const noImage = "cannot get its image example.com/app:1"
	for _, c := range []struct {
		now, last corev1.ContainerState
		want      string
	}{
		{now: waiting("ContainerCreating"), want: "has not started"},
		{now: waiting("CreateContainerConfigError"), want: `cannot start: secret "key" not found`},
		{now: waiting("ErrImagePull"), want: noImage},
		{now: waiting("ImagePullBackOff"), want: noImage},
		{now: waiting("ErrImageNeverPull"), want: noImage},
		{now: waiting("InvalidImageName"), want: noImage},
		{now: waiting("ImagePullBackOff"), last: exited, want: noImage},
		{now: waiting("CrashLoopBackOff"), last: exited, want: "exited 3"},
		{now: running, want: "runs and is not ready"},
		{now: running, last: exited, want: "runs again after it exited 3, and is not ready"},
	} {
		got := describe(corev1.ContainerStatus{Image: "example.com/app:1", State: c.now, LastTerminationState: c.last})
		if got != c.want {
			t.Errorf("%s gives %q; want %q", &c.now, got, c.want)
		}
	}
}

func TestAWorkloadIsNotAvailableInTheMiddleOfARollout(t *testing.T) {
	const rolling = `"updateStrategy": {"type": "RollingUpdate"}`
	for _, c := range []struct {
		spec, status string
		isAvailable  bool
	}{
		{rolling, `"availableReplicas": 2, "currentReplicas": 2, "currentRevision": "b"`, true},
		{rolling, `"availableReplicas": 2, "currentReplicas": 1, "currentRevision": "a"`, false},
		{`"updateStrategy": {"type": "OnDelete"}`, `"availableReplicas": 2`, true},
		{`"updateStrategy": {"type": "OnDelete"}`, `"availableReplicas": 1`, false},
	} {
		o := &object.Object{}
		err := o.UnmarshalJSON([]byte(`{"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": {"replicas": 2, ` + c.spec + `},
			"status": {"replicas": 2, "readyReplicas": 2, "updateRevision": "b", ` + c.status + `}}`))
		state := StateOf(object.ID{Resource: "statefulsets.apps", Name: "db"}, o, nil)
		if err != nil || (state.Found == "") != c.isAvailable {
			t.Errorf("%s with %s gives %q and %v", c.spec, c.status, state.Found, err)
		}
	}
}
