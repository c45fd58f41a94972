package kubelet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/projection"
)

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
	v := w.observed.VolumeOf(spec)
	v.Folder = filepath.Join(w.folder, "volumes", spec.Name)
	v.Downward = w.downwardFile
	onMissing := func(missing string) {
		w.warn("FailedMount", fmt.Sprintf("MountVolume.SetUp failed for volume %q : %s", spec.Name, missing))
	}
	if spec.PersistentVolumeClaim != nil {
		claim := object.Claims.ID(w.id.Namespace, spec.PersistentVolumeClaim.ClaimName)
		v.Folder = filepath.Join(w.scratch, "claims", claim.Namespace, claim.Name)
		err := w.observed.AwaitSources(ctx, []manifest.Source{{Object: claim}}, onMissing)
		if err != nil {
			return err
		}
	}
	err := os.MkdirAll(v.Folder, 0o755)
	if err != nil {
		return fmt.Errorf("making the volume %s of %s: %w", v.Name, w.id, err)
	}
	err = w.mintTokens(ctx, v, onMissing)
	if err != nil {
		return err
	}
	return w.observed.Mount(ctx, v, onMissing)
}

func (w *worker) mintTokens(ctx context.Context, v *projection.Volume, onMissing func(string)) error {
	for _, source := range v.Projected.Sources {
		for token := ""; source.ServiceAccountToken != nil && token == ""; {
			err := w.observed.AwaitSources(ctx, []manifest.Source{{Object: w.observed.Account}}, onMissing)
			if err != nil {
				return err
			}
			token, err = w.observed.Volumes.Mint(ctx, v, source.ServiceAccountToken, "")
			if err != nil && ctx.Err() == nil {
				// The account or the pod has just been deleted, or a webhook is in the way.
				onMissing(err.Error())
				_ = w.world.Nap(ctx, retryPause)
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
		}
	}
	return nil
}
