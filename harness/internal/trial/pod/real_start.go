package pod

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/projection"
)

// pullFailures are the reasons for which a container waits when its node cannot get its image.
var pullFailures = []string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "RegistryUnavailable"}

// followStart keeps what a node does to start a pod from being held against a program. The time that this takes is lost, and
// a workload is not waited for if the node cannot get an image that is not mapped.
func (n *RealNodes) followStart(p *Pod) error {
	var resume func()
	stall := func(isStarting bool) {
		switch {
		case isStarting && resume == nil:
			resume = n.world.Meter.Stall()
		case !isStarting && resume != nil:
			resume()
			resume = nil
		}
	}
	defer stall(false)
	var image, why string
	err := p.Changes.Await(p.Life, func() bool {
		stall(p.awaitsKubelet())
		for _, c := range p.dueContainers() {
			waiting := p.statusOf(c.Name).State.Waiting
			if waiting != nil && slices.Contains(pullFailures, waiting.Reason) && images.Match(n.world.Plan.Images, c.Image) == "" {
				image, why = c.Image, waiting.Message
			}
		}
		return image != ""
	})
	switch {
	case err != nil:
		return err
	case n.pods.pickedFor(p) != nil:
		return input.Errorf("%s cannot start: %s; map its image in images", p.Workload, why)
	}
	n.pods.options.OnIdle(p.Workload, "the nodes cannot pull "+image+", which images does not map")
	return nil
}

// passing matches the message of a waiting container that needs no more than its sources, its image and the kubelet's next try.
var passing = regexp.MustCompile(`^$|not found$|^couldn't find key|pull policy of Never$`)

// awaitsKubelet reports whether a container has all that it needs for its first start.
func (p *Pod) awaitsKubelet() bool {
	isMissing := func(source manifest.Source) bool { return !source.IsIn(projection.Source(p.world, source.Object)) }
	isNext := func(c corev1.Container) bool {
		status := p.statusOf(c.Name)
		return status.ContainerID == "" && passing.MatchString(ptr.Deref(status.State.Waiting, corev1.ContainerStateWaiting{}).Message)
	}
	latest := p.Latest()
	return latest.Spec.NodeName != "" && latest.Status.Phase != corev1.PodFailed &&
		slices.ContainsFunc(p.dueContainers(), isNext) && !slices.ContainsFunc(manifest.Required(p.Initial), isMissing)
}

// dueContainers returns the init containers up to the first that has not got out of the way, or else all containers.
func (p *Pod) dueContainers() []corev1.Container {
	spec := p.Latest().Spec
	for i, c := range spec.InitContainers {
		status := p.statusOf(c.Name)
		hasSucceeded := status.State.Terminated != nil && status.State.Terminated.ExitCode == 0
		if !hasSucceeded && (!manifest.IsSidecar(c) || !ptr.Deref(status.Started, false)) {
			return spec.InitContainers[:i+1]
		}
	}
	return slices.Concat(spec.InitContainers, spec.Containers)
}
