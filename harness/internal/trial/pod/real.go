package pod

import (
	"cmp"
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

// RealNodes is the Runtime of a cluster with real kubelets. Those do the work, so it only reads from the API and the
// logs what a pod waits for and when its containers run.
type RealNodes struct{}

// Run implements Runtime.
func (RealNodes) Run(ctx context.Context, p *Pod) error {
	var err error
	if p.Initial.Status.Phase == corev1.PodPending {
		err = p.AwaitSources(p.Life, manifest.Required(p.Initial), func(string) {})
	}
	if err == nil && p.Main != nil {
		err = p.followRuns(ctx, p.Initial.Spec.Containers[0].Name)
	}
	if p.Life.Err() != nil {
		return nil //nolint:nilerr // a pod that is deleted ends whatever waited for it
	}
	return err
}

// followRuns records each run of the container, until the pod is deleted.
func (p *Pod) followRuns(ctx context.Context, name string) error {
	for _, spec := range manifest.UsedVolumes(p.Initial) {
		err := p.Mount(p.Life, p.VolumeOf(spec), func(string) {})
		if err != nil {
			return err
		}
	}
	for seen := map[string]bool{"": true}; ; {
		id, err := p.awaitRun(name, seen)
		if err != nil {
			return err
		}
		seen[id] = true
		instance, err := p.Start(name, func(onLine func(string)) (program.Running, error) {
			return followContainer(ctx, p, name, id, onLine), nil
		})
		if err != nil {
			return err
		}
		instance.Finish(ctx, program.Run{})
	}
}

// awaitRun returns the id of a run of the container that is not among those seen. It may have ended already.
func (p *Pod) awaitRun(name string, seen map[string]bool) (id string, err error) {
	var stuck error
	err = p.Changes.Await(p.Life, func() bool {
		status := p.statusOf(name)
		id = ptr.Deref(status.LastTerminationState.Terminated, corev1.ContainerStateTerminated{}).ContainerID
		if seen[id] {
			id = status.ContainerID
		}
		waiting := status.State.Waiting
		if seen[id] && waiting != nil && strings.Contains(waiting.Reason, "Image") {
			stuck = input.Errorf("%s cannot start: %s; is its image in cluster.images, with an imagePullPolicy other than Always?", p.Workload, waiting.Message)
		}
		return !seen[id] || stuck != nil
	})
	return id, cmp.Or(stuck, err)
}

func (p *Pod) statusOf(name string) corev1.ContainerStatus {
	for _, status := range p.Latest().Status.ContainerStatuses {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// hurryKubelet spares the trial a real kubelet's period of a minute or more: it writes the volumes at once when their pod
// changes. It asks again, since the kubelet's own copy of the object may still be the old one.
func (p *Pod) hurryKubelet(ctx context.Context) error {
	for pause := 100 * time.Millisecond; pause < p.world.Plan.Scale(2*time.Second) && p.world.Sleep(p.Life, pause) == nil; pause *= 4 {
		_ = p.world.Client.NudgeIn(ctx, object.Pods, p.ID.Namespace, p.ID.Name) // the period remains
	}
	return nil
}
