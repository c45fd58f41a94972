package trial

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/pod"
	"github.com/tardy/tardy/harness/internal/trial/workload"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// addPods makes the containers of the manifests' workloads programs, so that faults can name them from the start.
func (t *trial) addPods() error {
	t.workloads = workload.New(t.World)
	mapped := slices.DeleteFunc(manifest.Workloads(t.manifests.All(), t.Mirror.Catalog), func(w manifest.Workload) bool {
		return !images.AnyMapped(t.Plan.Images, &w.Pod.Spec)
	})
	if !t.Plan.RunsPods() {
		for _, w := range mapped {
			t.workloads.Track(w.ID, w.ID.Name) // on real nodes they are waited for, and are no programs
		}
		return nil
	}
	process.RemoveAtExit(t.scratch)
	t.pods = &pod.Node{
		World: t.World, Programs: t.programs, Images: &t.options.Inputs.Images, Scratch: t.scratch,
		HeldAt: t.kubelet.HeldAt, Names: t.names, Issues: t.router.Issues, OnWorkload: t.workloads.Track,
	}
	t.cleanups = append(t.cleanups, t.pods.Close)
	network, err := t.pods.Start()
	if err != nil {
		return err
	}
	t.kubelet.Runtime = t.pods
	for _, w := range mapped {
		_, err = t.pods.Join(w.ID, &w.Pod.Spec)
		if err != nil {
			return err
		}
	}
	return t.router.AddPods(network, t.manifests, t.pods.ProgramOf)
}

// startPods comes after the faults have begun, so that the pods run into them.
func (t *trial) startPods(context.Context) error {
	t.resumeInstall()
	if t.pods != nil {
		t.pods.Release()
	}
	return nil
}

// describedBy returns the program in whose pod's description the kubelet has put the Event, or "".
func (t *trial) describedBy(event *object.Object) string {
	if t.pods == nil || object.Text(event, "source", "component") != world.Kubelet {
		return ""
	}
	return t.pods.ProgramOf(object.Pods.ID(event.GetNamespace(), object.Text(event, "involvedObject", "name")))
}

// reportImages names the images that are not mapped, and the keys that match none. Where a gate installs the
// workloads, that is known only now.
func (t *trial) reportImages() error {
	if t.pods == nil {
		return nil
	}
	seen := t.pods.SeenImages()
	unmapped := slices.DeleteFunc(slices.Clone(seen), func(image string) bool { return images.Match(t.Plan.Images, image) != "" })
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

// loadMappedImages gives real nodes the archives and the pulls.
func (t *trial) loadMappedImages(ctx context.Context) error {
	certain := manifest.Images(t.options.Inputs.Workloads())
	for _, name := range t.options.Inputs.NamedImages(t.Plan) {
		// A pattern also matches words that only look like images, and images that are never needed.
		isGuess := !slices.Contains(certain, name) && strings.Contains(images.Match(t.Plan.Images, name), "*")
		if isGuess || !images.HasFiles(t.Plan, name) {
			continue
		}
		archive := filepath.Join(t.scratch, "image.tar")
		err := images.Save(ctx, t.Plan, name, archive)
		if err != nil {
			return err
		}
		err = t.Access.Nodes.LoadArchive(name, archive)
		if err != nil {
			return fmt.Errorf("loading the image %s: %w", name, err)
		}
	}
	return nil
}
