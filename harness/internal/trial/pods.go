package trial

import (
	"context"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/kubelet"
	"github.com/tardy/tardy/harness/internal/trial/pod"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// addPods makes the containers of the manifests' workloads programs, so that faults can name them from the start.
func (t *trial) addPods() error {
	for _, w := range manifest.Workloads(t.manifests.All(), t.Mirror.Catalog) {
		if images.AnyRuns(t.Plan, &w.Pod.Spec) {
			_, err := t.pods.Join(w.ID, &w.Pod.Spec)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// addRuntime has the pods followed on real nodes, or else makes the kubelet's stand-in.
func (t *trial) addRuntime() (err error) {
	var network *container.Node
	if t.Plan.Can(capability.StandInKubelet) {
		t.kubelet, err = kubelet.New(t.World, t.pods, &t.options.Inputs.Images, t.scratch)
		t.runtime, network = t.kubelet, t.kubelet.Network()
		t.kubelet.Forgives = t.options.StaysUp
		if err == nil && *t.Plan.Cluster.Kubelet {
			t.kubelet.Start()
		}
	} else {
		nodes := pod.NewRealNodes(t.World, t.pods, &t.options.Inputs.Images)
		t.runtime = nodes
		nodes.Forgives = t.options.StaysUp
		err = nodes.Start(t.Context())
	}
	if err != nil || !t.Plan.RunsPods() {
		return err
	}
	return t.router.AddPods(network, t.manifests, t.pods.ProgramOf)
}

// startPods comes after the faults have begun, so that the pods run into them.
func (t *trial) startPods(context.Context) error {
	t.resumeInstall()
	t.runtime.Release()
	return nil
}

// describedBy returns the program in whose pod's description the kubelet has put the Event as a warning, or "".
func (t *trial) describedBy(event *object.Object) string {
	if !t.Plan.RunsPods() || object.Text(event, "type") != "Warning" || object.Text(event, "source", "component") != world.Kubelet {
		return ""
	}
	return t.pods.ProgramOf(object.Pods.ID(event.GetNamespace(), object.Text(event, "involvedObject", "name")))
}

// reportImages names the images that are not mapped, and the keys that match none. Where a gate installs the
// workloads, that is known only now.
func (t *trial) reportImages() error {
	if !t.Plan.RunsPods() {
		return nil
	}
	seen := t.pods.SeenImages()
	unmapped := slices.DeleteFunc(slices.Clone(seen), func(image string) bool { return images.Runs(t.Plan, image) })
	if len(unmapped) > 0 {
		t.Trace.Notef("nothing runs in the containers with these images, which images does not map: %s", strings.Join(unmapped, ", "))
	}
	present := slices.Concat(seen, t.options.Inputs.NamedImages(t.Plan))
	slices.Sort(present)
	err := images.Unused(t.Plan, slices.Compact(present))
	// A fault, or a gate that has failed, may be why a workload was never created.
	if len(t.Plan.Faults) > 0 || len(seen) == 0 && t.progress.hasFailedStep() {
		return nil
	}
	return err
}

// loadMappedImages gives real nodes those that the manifests name, so that the trial does not wait for them.
func (t *preparation) loadMappedImages(ctx context.Context) error {
	certain := manifest.Images(t.options.Inputs.Workloads())
	for _, name := range t.options.Inputs.NamedImages(t.Plan) {
		// A pattern also matches words that only look like images, and images that are never needed.
		isGuess := !slices.Contains(certain, name) && strings.Contains(images.Match(t.Plan.Images, name), "*")
		if isGuess || images.Match(t.Plan.Images, name) == "" {
			continue
		}
		loaded, err := t.options.Inputs.Images.Load(ctx, t.Plan, name)
		if err != nil {
			return err
		}
		err = t.Access.Nodes.Provide(ctx, name, loaded)
		if err != nil {
			return err
		}
	}
	return nil
}
