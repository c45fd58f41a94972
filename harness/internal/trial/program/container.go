package program

import (
	"context"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/host/process"
)

// container is one run of a workload's first container.
type container struct {
	workload *Workload
	pod      *object.Object
	id       string

	cancel context.CancelFunc
	done   chan struct{}
	exit   process.Exit
}

func statusOf(o *object.Object, name string) (status corev1.ContainerStatus) {
	for _, each := range object.Items(o, "status", "containerStatuses") {
		if object.Text(each, "name") == name {
			_ = runtime.DefaultUnstructuredConverter.FromUnstructured(each.Object, &status) // the server has validated it
		}
	}
	return status
}

func (c *container) name() string { return c.workload.template.Spec.Containers[0].Name }

func (c *container) current() *object.Object {
	return c.workload.world.Mirror.Get(object.Pods.ID(c.pod.GetNamespace(), c.pod.GetName()))
}

func (c *container) follow() Running {
	w := c.workload.world
	var ctx context.Context
	ctx, c.cancel = context.WithCancel(w.Context())
	c.done = make(chan struct{})
	go func() {
		defer close(c.done)
		defer c.cancel()
		_ = poll.Every(ctx, w.Plan.Scale(100*time.Millisecond), func() error { return c.readLog(ctx) }) // which fails only when the trial is over
		_ = w.Mirror.Await(ctx, c.ended)
	}()
	return c
}

func (c *container) readLog(ctx context.Context) error {
	now := statusOf(c.current(), c.name())
	last := now.LastTerminationState.Terminated
	previous := last != nil && last.ContainerID == c.id
	if now.ContainerID != c.id && !previous {
		return nil // the kubelet keeps no older log
	}
	options := &corev1.PodLogOptions{Container: c.name(), Follow: !previous, Previous: previous}
	log, err := c.workload.world.Client.Core.Pods(c.pod.GetNamespace()).GetLogs(c.pod.GetName(), options).Stream(ctx)
	if err != nil {
		return err
	}
	process.ReadLines(log, c.workload.program.output.line)
	_ = log.Close()
	return nil
}

// ended reports whether the pod's status shows the container's end, and notes how that came.
func (c *container) ended() bool {
	pod := c.current()
	if pod == nil || pod.GetUID() != c.pod.GetUID() || pod.GetDeletionTimestamp() != nil {
		c.exit = process.Exit{Code: 128 + int(syscall.SIGTERM), Signal: "SIGTERM", Why: "its pod was deleted"}
		return true
	}
	status := statusOf(pod, c.name())
	for _, end := range []*corev1.ContainerStateTerminated{status.State.Terminated, status.LastTerminationState.Terminated} {
		if end != nil && end.ContainerID == c.id {
			c.exit = process.Exit{Code: int(end.ExitCode)}
			return true
		}
	}
	c.exit = process.Exit{Code: -1}
	return status.ContainerID != c.id
}

func (c *container) Done() <-chan struct{} { return c.done }

func (c *container) Wait() process.Exit {
	<-c.done
	return c.exit
}

func (c *container) Signal(signal syscall.Signal) bool {
	return c.workload.world.Access.Nodes.Signal(c.workload.world.Context(), object.Text(c.pod, "spec", "nodeName"), c.id, signal) == nil
}

// Kill only stops following it. The pod goes when the cluster is cleaned.
func (c *container) Kill() {
	c.cancel()
	<-c.done
}

func (c *container) Threads() process.Threads { return nil }

func (c *container) PID() int { return 0 }
