package pod

import (
	"context"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/host/process"
)

// realContainer is one run of a container on a real node.
type realContainer struct {
	pod      *Pod
	name, id string

	cancel context.CancelFunc
	done   chan struct{}
	// end has no ContainerID if the pod has never shown it.
	end corev1.ContainerStateTerminated
}

func followContainer(ctx context.Context, p *Pod, name, id string, onLine func(string)) *realContainer {
	c := &realContainer{pod: p, name: name, id: id, done: make(chan struct{})}
	ctx, c.cancel = context.WithCancel(ctx)
	go func() {
		defer close(c.done)
		defer c.cancel()
		// Both fail only when the trial is over.
		_ = poll.Every(ctx, p.world.Plan.Scale(100*time.Millisecond), func() error { return c.readLog(ctx, onLine) })
		_ = p.Changes.Await(ctx, c.hasEnded)
	}()
	return c
}

func (c *realContainer) readLog(ctx context.Context, onLine func(string)) error {
	now := c.pod.statusOf(c.name)
	last := now.LastTerminationState.Terminated
	previous := last != nil && last.ContainerID == c.id
	if c.pod.IsGone() || now.ContainerID != c.id && !previous {
		return nil // the kubelet keeps no older log
	}
	options := &corev1.PodLogOptions{Container: c.name, Follow: !previous, Previous: previous}
	log, err := c.pod.world.Client.Core.Pods(c.pod.ID.Namespace).GetLogs(c.pod.ID.Name, options).Stream(ctx)
	if err != nil {
		return err
	}
	process.ReadLines(log, onLine)
	_ = log.Close()
	return nil
}

// hasEnded reports whether the pod shows the container's end, and notes how that came.
func (c *realContainer) hasEnded() bool {
	status := c.pod.statusOf(c.name)
	for _, end := range []*corev1.ContainerStateTerminated{status.State.Terminated, status.LastTerminationState.Terminated} {
		if end != nil && end.ContainerID == c.id {
			c.end = *end
			return true
		}
	}
	c.end.ExitCode = -1
	if c.pod.Life.Err() != nil {
		c.end.ExitCode = 128 + int32(syscall.SIGTERM)
	}
	return status.ContainerID != c.id || c.pod.IsGone()
}

func (c *realContainer) Signal(signal syscall.Signal) bool {
	w := c.pod.world
	return w.Access.Nodes.Signal(w.Context(), c.pod.Latest().Spec.NodeName, c.id, signal) == nil
}

// Kill only stops following it. The pod goes when the cluster is cleaned.
func (c *realContainer) Kill() {
	c.cancel()
	<-c.done
}

func (c *realContainer) Wait() process.Exit {
	<-c.done
	return process.Exit{Code: int(c.end.ExitCode)}
}

func (c *realContainer) Done() <-chan struct{}    { return c.done }
func (c *realContainer) Threads() process.Threads { return nil }
func (c *realContainer) PID() int                 { return 0 }
