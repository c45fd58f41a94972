package pod

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/volume"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// mounted is one of a pod's volumes. The worker's files mutex guards it.
type mounted struct {
	name, folder string
	// projection has no sources for a volume that is only a folder.
	projection corev1.ProjectedVolumeSource
	// tokens holds the service account's, by their paths.
	tokens map[string]string
	// files is nil until they have been written.
	files volume.Files
	// empty holds, for each optional source that does not exist, what ends that need.
	empty map[object.ID]func()
}

// sources returns the objects that the volume's files come from.
func (v *mounted) sources(namespace string) (required, optional []manifest.Source) {
	return manifest.VolumeSources(namespace, corev1.Volume{VolumeSource: corev1.VolumeSource{Projected: &v.projection}})
}

func (w *worker) account() object.ID {
	return object.ServiceAccounts.ID(w.id.Namespace, cmp.Or(w.pod.Spec.ServiceAccountName, "default"))
}

// mountVolumes waits for all of them side by side, so that each missing one gets its Event.
func (w *worker) mountVolumes(ctx context.Context) error {
	err := os.MkdirAll(w.folder, 0o700)
	if err != nil {
		return fmt.Errorf("making the folder of %s: %w", w.id, err)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, spec := range manifest.UsedVolumes(w.pod) {
		group.Go(func() error { return w.mountVolume(ctx, spec) })
	}
	return group.Wait()
}

func (w *worker) mountVolume(ctx context.Context, spec corev1.Volume) error {
	v := &mounted{
		name: spec.Name, folder: filepath.Join(w.folder, "volumes", spec.Name), projection: projectionOf(spec),
		tokens: map[string]string{}, empty: map[object.ID]func(){},
	}
	required, _ := v.sources(w.id.Namespace)
	if spec.PersistentVolumeClaim != nil {
		claim := object.Claims.ID(w.id.Namespace, spec.PersistentVolumeClaim.ClaimName)
		required = append(required, manifest.Source{Object: claim})
		v.folder = filepath.Join(w.Scratch, "claims", claim.Namespace, claim.Name)
	}
	onMissing := func(missing string) {
		w.warn("FailedMount", fmt.Sprintf("MountVolume.SetUp failed for volume %q : %s", spec.Name, missing))
	}
	err := w.mintTokens(ctx, v, onMissing)
	if err != nil {
		return err
	}
	for isThere := false; !isThere && err == nil; {
		err = w.awaitSources(ctx, required, onMissing)
		if err == nil {
			isThere, err = w.addVolume(v)
		}
	}
	return err
}

// addVolume reports false if a source has just been deleted again.
func (w *worker) addVolume(v *mounted) (bool, error) {
	w.files.Lock()
	defer w.files.Unlock()
	err := os.MkdirAll(v.folder, 0o755)
	if err != nil {
		return false, fmt.Errorf("making the volume %s of %s: %w", v.name, w.id, err)
	}
	w.volumes[v.name] = v
	if len(v.projection.Sources) == 0 {
		return true, nil
	}
	err = w.project(v, object.Update{})
	return v.files != nil, err
}

func (w *worker) mintTokens(ctx context.Context, v *mounted, onMissing func(string)) error {
	for _, source := range v.projection.Sources {
		wanted := source.ServiceAccountToken
		for wanted != nil && v.tokens[wanted.Path] == "" {
			err := w.awaitSources(ctx, []manifest.Source{{Object: w.account()}}, onMissing)
			if err != nil {
				return err
			}
			done := w.World.Meter.Work()
			token, err := w.World.Client.BoundToken(ctx, w.account(), strings.Fields(wanted.Audience), w.pod)
			done()
			if err != nil {
				// The account or the pod has just been deleted, or a webhook is in the way.
				onMissing(err.Error())
				_ = w.World.Nap(ctx, retryPause)
				token = ""
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			w.World.Trace.Secrets.Add([]byte(token))
			v.tokens[wanted.Path] = token
		}
	}
	return nil
}
