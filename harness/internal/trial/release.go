package trial

import (
	"context"
	"errors"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/plan/chart"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/internal/trial/helm"
	"github.com/tardy/tardy/harness/scenario"
)

// runChart installs or upgrades the release of the step at a path.
func (t *trial) runChart(ctx context.Context, path string) error {
	release := t.install.releases[slices.IndexFunc(t.install.releases, func(r *manifest.Release) bool { return r.Chart.Place == path })]
	err := t.awaitInstalled(ctx)
	if err != nil {
		return err
	}
	// These are the chart's crds/ and its namespace, which Helm creates for an install if they are missing.
	first := slices.DeleteFunc(slices.Clone(t.manifests[path]), func(item manifest.Item) bool {
		id := manifest.Identify(t.Mirror.Catalog, item)
		return t.install.isHelms(item) && id != object.Namespaces.ID("", release.Namespace) || t.Mirror.Get(id) != nil
	})
	return t.install.helm.Upgrade(ctx, release, first, stepInstaller{installer{t}})
}

func (t *trial) runUninstall(ctx context.Context, path string, step scenario.Step) (err error) {
	release := &manifest.Release{Chart: &chart.Chart{At: t.Plan.At(path), Place: path}, Wait: step.WaitUntilGone}
	release.Namespace, release.Name, err = manifest.Uninstalled(t.Plan, path, t.install.releases, step.Uninstall)
	if err == nil {
		err = t.awaitInstalled(ctx)
	}
	if err != nil {
		return err
	}
	return t.install.helm.Uninstall(ctx, release, stepInstaller{installer{t}})
}

// awaitInstalled is for steps that have begun while a fault holds an install back. Helm would refuse to work on that release.
func (t *trial) awaitInstalled(ctx context.Context) error {
	err := poll.Patiently(ctx, func() error {
		isUnstored := slices.ContainsFunc(t.applier.PutOff(), func(p *apply.PutOff) bool { return object.IsRelease(p.ID) })
		if isUnstored || !t.install.done.Load() && !t.install.failed.Load() {
			return errors.New("an earlier install has not ended")
		}
		return nil
	})
	if err != nil {
		return err
	}
	return t.Sync(ctx)
}

// stepInstaller is the helm.Caller of a step, whose timeout is the limit on Helm's waits.
type stepInstaller struct{ installer }

func (stepInstaller) Released() {}

func (t stepInstaller) Await(ctx context.Context, wait helm.Wait) error {
	if t.Mirror.Await(ctx, wait.IsOver) != nil && !wait.IsOver() {
		return errors.New(wait.Pending().Found)
	}
	return context.Cause(ctx)
}
