package trial

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/internal/trial/helm"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// installation is Helm's work on the setup's charts. Helm gets as far as it can before anything runs, and goes on
// beside the programs if it has to wait for a hook or for the workloads.
type installation struct {
	helm     *helm.Helm
	releases []*manifest.Release
	// These are closed in this order. At paused Helm has ended, or needs the trial to go on.
	paused, podsStarted, operatorsStarted chan struct{}
	pause                                 func()

	// applying is true while Helm is at work and does not wait, and done once the last chart is installed.
	applying, done, failed atomic.Bool
	// released counts the charts whose own objects have been written.
	released atomic.Int64
	waiting  atomic.Pointer[helm.Wait]
	// timedOut and starved say how the tries of a write have ended.
	timedOut, starved atomic.Bool

	mutex sync.Mutex
	// applied holds the setup's workloads so far.
	applied []object.ID
}

func (i *installation) ofSetup() []*manifest.Release {
	return slices.DeleteFunc(slices.Clone(i.releases), func(r *manifest.Release) bool { return !r.InSetup() })
}

func (i *installation) workloads() []object.ID {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return slices.Clone(i.applied)
}

func (i *installation) hasPodsStarted() bool {
	select {
	case <-i.podsStarted:
		return true
	default:
		return false
	}
}

// setupParts holds what Tardy applies itself, in this order.
type setupParts struct{ basics, beforeCharts, afterCharts []manifest.Item }

// planInstallation leaves to Helm what its templates give. The other objects come before the charts, where lookup finds
// them and no chart's webhook refuses them, but for rules that could refuse a chart, and pods with a chart's account.
func (t *trial) planInstallation(setup []manifest.Item) setupParts {
	i := &t.install
	i.releases = t.options.Inputs.Releases()
	i.paused, i.podsStarted, i.operatorsStarted = make(chan struct{}), make(chan struct{}), make(chan struct{})
	i.pause = sync.OnceFunc(func() { close(i.paused) })
	last := map[object.ID]manifest.Item{}
	for _, item := range setup {
		last[manifest.Identify(t.Mirror.Catalog, item)] = item
	}
	var parts setupParts
	kept := slices.Clone(t.manifests[restoredCRDs])
	for _, item := range setup {
		id := manifest.Identify(t.Mirror.Catalog, item)
		account := object.ServiceAccounts.ID(id.Namespace, object.Text(item.Object, "spec", "serviceAccountName"))
		switch {
		case helm.IsEarly(item):
			parts.basics = append(parts.basics, item)
		case i.isHelms(item) && last[id].Chart == "":
			continue // a later object of the setup takes its place
		case i.isHelms(item):
		case len(i.releases) > 0 && (apply.Restricts(item) || last[account].Chart != ""):
			parts.afterCharts = append(parts.afterCharts, item)
		default:
			parts.beforeCharts = append(parts.beforeCharts, item)
		}
		kept = append(kept, item)
	}
	for _, release := range i.releases {
		kept = append(kept, t.manifests[release.Chart.Place]...) // those of a step's chart
	}
	i.helm = helm.New(t.World, t.applier, t.workloads, i.releases, kept)
	installer{t}.Applied(slices.Concat(parts.beforeCharts, parts.afterCharts))
	return parts
}

// isHelms is false for a chart's crds/, and for what Tardy has put in the place of a chart's object.
func (i *installation) isHelms(item manifest.Item) bool {
	return slices.ContainsFunc(i.releases, func(r *manifest.Release) bool {
		return r.Chart.Place == item.Chart && r.Forecast[manifest.Key(item.GetKind(), item.GetName())] != ""
	})
}

// beginCharts returns once Helm has got as far as it can while nothing runs.
func (t *trial) beginCharts(ctx context.Context) error {
	t.install.applying.Store(true)
	t.Go(func(ctx context.Context) error {
		defer t.progress.wake()
		defer t.install.applying.Store(false)
		for _, release := range t.install.ofSetup() {
			err := t.install.helm.Install(ctx, release, installer{t})
			if err != nil {
				return t.giveUpOn(ctx, release, err)
			}
		}
		t.install.done.Store(true)
		t.install.pause()
		return nil
	})
	return awaitClosed(ctx, t.install.paused)
}

func awaitClosed(ctx context.Context, channel <-chan struct{}) error {
	select {
	case <-channel:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// giveUpOn returns an input error if the chart is wrong in itself. A refusal that may be a race is recorded like the
// failure of a step. A hook that has failed is in the trace already.
func (t *trial) giveUpOn(ctx context.Context, release *manifest.Release, cause error) error {
	message := "Helm gives up on the chart " + release.Chart.Written + ": " + cause.Error()
	var refusal apierrors.APIStatus
	mayBeRace := t.install.hasPodsStarted() || strings.Contains(message, "failed calling webhook")
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case input.IsError(cause):
		return cause
	case errors.Is(cause, helm.ErrHookFailed):
	case !errors.As(cause, &refusal) || apply.Malformed(cause) || !mayBeRace:
		return release.Chart.Errorf("%s", message)
	default:
		t.install.pause()
		if awaitClosed(ctx, t.install.podsStarted) == nil {
			t.Record(trace.Event{
				Type: trace.StepEnd, Step: manifest.Setup, Check: manifest.Setup, Message: message,
				Failed: true, TimedOut: t.install.timedOut.Load(), Starved: t.install.starved.Load(),
			})
		}
	}
	t.install.failed.Store(true)
	return nil
}

// resumeInstall is called when the faults have begun, and the pods are about to be released.
func (t *trial) resumeInstall() {
	t.expectWorkloads(t.install.workloads())
	close(t.install.podsStarted)
}

// expectWorkloads makes them count as missing until they exist. One that a fault keeps back has so been missed.
func (t *trial) expectWorkloads(ids []object.ID) {
	for _, id := range ids {
		name := t.workloads.Expect(id)
		if name != "" && t.Mirror.Get(id) == nil {
			t.Needs.Add(world.Need{Program: name, Object: id, Effect: "cannot start without " + id.String(), Through: []object.ID{id}})
		}
	}
}

// installer is the helm.Caller of the setup.
type installer struct{ *trial }

// Try tries once, as Helm does. Once a fault has begun that may be why the server refuses, and then it keeps trying.
func (t installer) Try(ctx context.Context, write func() error) error {
	faults := t.faults.Status()
	if !t.install.hasPodsStarted() || !faults.Busy && !faults.Lasting && faults.LastChange == 0 {
		return apply.Persist(ctx, false, write)
	}
	began, timeout := t.Clock.Now(), t.Plan.Limit(plan.StepTimeout)
	limited, cancel := t.patience(ctx, timeout)
	defer cancel()
	err := apply.Persist(limited, true, write)
	if limited.Err() != nil {
		t.install.timedOut.Store(true)
		t.install.starved.Store(t.Meter.Starved(timeout, began))
	}
	return err
}

// Applied follows the workloads among the items. The forecast may have lacked one.
func (t installer) Applied(items []manifest.Item) {
	var ids []object.ID
	for _, w := range manifest.Workloads(slices.Values(items), t.Mirror.Catalog) {
		if images.AnyRuns(t.Plan, &w.Pod.Spec) {
			t.workloads.Track(w.ID, w.ID.Name)
			ids = append(ids, w.ID)
		}
	}
	if t.install.hasPodsStarted() {
		t.expectWorkloads(ids)
	}
	t.install.mutex.Lock()
	defer t.install.mutex.Unlock()
	t.install.applied = append(t.install.applied, ids...)
}

func (t installer) Released() { t.install.released.Add(1) }

// Await lets the trial go on. It has no limit of its own, since awaitWorkloads has one for the whole of the setup.
func (t installer) Await(ctx context.Context, wait helm.Wait) error {
	t.install.pause()
	started := t.install.podsStarted
	if wait.ForOperators {
		started = t.install.operatorsStarted
	}
	err := awaitClosed(ctx, started)
	if err != nil {
		return err
	}
	t.install.waiting.Store(&wait)
	t.install.applying.Store(false)
	t.progress.wake()
	defer t.install.waiting.Store(nil)
	defer t.install.applying.Store(true)
	return t.Mirror.Await(ctx, wait.IsOver)
}
