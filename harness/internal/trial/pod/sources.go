package pod

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/projection"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// AwaitSources returns once the objects are there and have their keys. Until then it tells onMissing of the first
// that is not, and each counts as a need of the pod.
func (p *Pod) AwaitSources(ctx context.Context, sources []manifest.Source, onMissing func(string)) error {
	blocked := p.ID
	if p.Main != nil {
		blocked = p.Workload
	}
	needs := map[object.ID]func(){}
	keepOnly := func(missing []manifest.Source) {
		for id, met := range needs {
			if !slices.ContainsFunc(missing, func(source manifest.Source) bool { return source.Object == id }) {
				met()
				delete(needs, id)
			}
		}
	}
	defer keepOnly(nil)
	return p.world.Mirror.Await(ctx, func() bool {
		missing := slices.DeleteFunc(slices.Clone(sources), func(source manifest.Source) bool { return source.IsIn(projection.Source(p.world, source.Object)) })
		keepOnly(missing)
		for _, source := range missing {
			if needs[source.Object] == nil {
				needs[source.Object] = p.world.Needs.Add(world.Need{
					Program: world.Kubelet, Object: source.Object, Through: p.Through,
					Effect: fmt.Sprintf("%s cannot start without %s", blocked, source.Object),
				})
			}
		}
		if len(missing) > 0 {
			onMissing(p.describeMissing(missing[0]))
		}
		return len(missing) == 0
	})
}

// describeMissing uses the kubelet's words, since users search for those.
func (p *Pod) describeMissing(source manifest.Source) string {
	kind := strings.TrimSuffix(source.Object.Resource, "s")
	found := projection.Source(p.world, source.Object)
	for _, key := range source.Keys {
		if found != nil && !(manifest.Source{Keys: []string{key}}).IsIn(found) {
			return fmt.Sprintf("couldn't find key %s in %s %s/%s", key, found.GetKind(), source.Object.Namespace, source.Object.Name)
		}
	}
	return fmt.Sprintf("%s %q not found", kind, source.Object.Name)
}

// VolumeOf returns one of the pod's volumes, without a folder. Its readers leave out the containers that mount a subPath,
// which never changes.
func (p *Pod) VolumeOf(spec corev1.Volume) *projection.Volume {
	v := &projection.Volume{Name: spec.Name, Namespace: p.ID.Namespace, Projected: projection.Of(spec)}
	isWhole := func(mount corev1.VolumeMount) bool {
		return mount.Name == spec.Name && mount.SubPath+mount.SubPathExpr == ""
	}
	for _, c := range slices.Concat(p.Initial.Spec.InitContainers, p.Initial.Spec.Containers) {
		if p.Programs[c.Name] != nil && slices.ContainsFunc(c.VolumeMounts, isWhole) {
			v.Readers = append(v.Readers, p.Programs[c.Name].Name)
		}
	}
	return v
}

// Mount adds the volume once its required sources are there.
func (p *Pod) Mount(ctx context.Context, v *projection.Volume, onMissing func(string)) (err error) {
	required, _ := v.Sources()
	for isThere := false; !isThere && err == nil; { // a source may be deleted again at once
		err = p.AwaitSources(ctx, required, onMissing)
		if err == nil {
			isThere, err = p.Volumes.Add(v)
		}
	}
	return err
}
