package trial

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/internal/trial/finish"
	"github.com/tardy/tardy/harness/internal/trial/workload"
	"github.com/tardy/tardy/harness/internal/trial/world"
	"github.com/tardy/tardy/harness/scenario"
)

// installation is the setup in the waves in which Helm would apply it. The first is applied before anything runs.
type installation struct {
	items []manifest.Item
	// applying is true while a later wave is being applied, and done once the last one is through.
	applying, done, failed atomic.Bool
	// applied is the last wave that has been.
	applied atomic.Int64
}

func (i *installation) wave(number int) []manifest.Item {
	return slices.DeleteFunc(slices.Clone(i.items), func(item manifest.Item) bool { return item.Wave != number })
}

// planInstallation returns the first wave. Where nothing runs in pods there is nothing to wait for, so that is all
// that an installation would leave.
func (t *trial) planInstallation(setup []manifest.Item) []manifest.Item {
	for _, item := range setup {
		id := manifest.Identify(t.Mirror.Catalog, item)
		name, _ := t.workloads.State(id)
		if item.Awaited && manifest.IsJob(id) && name == "" && t.Plan.Can(capability.StandInKubelet) {
			t.Trace.Notef("the hook %s is not waited for, since nothing runs in it; map its image in images", id)
		}
	}
	if len(t.Plan.Images) == 0 {
		return slices.DeleteFunc(setup, func(item manifest.Item) bool { return item.DeletedAt != 0 })
	}
	t.install.items = setup
	return t.install.wave(0)
}

// expectWorkloads makes those among the items count as missing until they exist. One that a fault keeps back has so
// been missed.
func (t *trial) expectWorkloads(items []manifest.Item) {
	for _, item := range items {
		id := manifest.Identify(t.Mirror.Catalog, item)
		name := t.workloads.Expect(id)
		if name != "" && t.Mirror.Get(id) == nil {
			t.Needs.Add(world.Need{Program: name, Object: id, Effect: "cannot start without " + id.String(), Through: []object.ID{id}})
		}
	}
}

// resumeInstall is called when the pods are about to be released.
func (t *trial) resumeInstall() {
	t.expectWorkloads(t.install.wave(0))
	t.Go(t.installRest)
}

// installRest waits for the hooks of each wave, and applies the next. As under Helm, a hook that fails ends that.
func (t *trial) installRest(ctx context.Context) error {
	defer t.progress.wake()
	last := 0
	for _, item := range t.install.items {
		last = max(last, item.Wave, item.DeletedAt)
	}
	for wave := 0; wave <= last; wave++ {
		ok, err := t.installWave(ctx, wave)
		if !ok || err != nil {
			t.install.failed.Store(true)
			return err
		}
	}
	t.install.done.Store(true)
	return nil
}

func (t *trial) installWave(ctx context.Context, wave int) (ok bool, err error) {
	if wave > 0 {
		ok, err = t.applyWave(ctx, wave)
		if !ok || err != nil {
			return false, err
		}
	}
	for _, item := range t.install.wave(wave) {
		var state workload.State
		err = t.Mirror.Await(ctx, func() bool {
			_, state = t.workloads.State(manifest.Identify(t.Mirror.Catalog, item))
			return !item.Awaited || state.Found == "" || state.Final
		})
		if err != nil || item.Awaited && state.Final {
			return false, err
		}
	}
	return true, nil
}

// applyWave records a failure like that of a step, since the chart's own webhook may be what refuses it.
func (t *trial) applyWave(ctx context.Context, wave int) (ok bool, err error) {
	t.install.applying.Store(true)
	defer t.progress.wake()
	defer t.install.applying.Store(false)
	end := trace.Event{Type: trace.StepEnd, Step: manifest.Setup, Check: manifest.Setup}
	err = t.carryOut(ctx, t.Plan.Limit(plan.StepTimeout), &end, func(ctx context.Context) error {
		for _, item := range t.install.items {
			if item.DeletedAt != wave {
				continue
			}
			removal := scenario.Step{Delete: manifest.Identify(t.Mirror.Catalog, item).Spelled()}
			err := apply.Persist(ctx, true, func() error { return cluster.IgnoreMissing(t.change(ctx, removal)) })
			if err != nil {
				return err
			}
		}
		return t.applier.Apply(ctx, t.install.wave(wave), true)
	})
	if end.Failed {
		t.Record(end)
		return false, err
	}
	t.expectWorkloads(t.install.wave(wave))
	t.install.applied.Store(int64(wave))
	return err == nil, err
}

// awaitWorkloads reports whether the steps can begin. A workload that is not available in time is recorded like an
// operator that is not ready.
func (t *trial) awaitWorkloads(ctx context.Context) (bool, error) {
	if len(t.Plan.Images) == 0 {
		return true, nil
	}
	began := t.Clock.Now()
	for {
		s := t.startSnapshot(began)
		start, wakeAt := finish.DecideStart(s, t.Clock.Now())
		switch {
		case t.install.failed.Load():
			return false, context.Cause(ctx)
		case start != nil:
			t.recordStart(s, start)
			return !start.Late, nil
		}
		err := t.awaitChange(ctx, wakeAt)
		if err != nil {
			return false, err
		}
	}
}

func (t *trial) startSnapshot(began time.Duration) finish.StartSnapshot {
	s := finish.StartSnapshot{Snapshot: t.snapshot(finish.Steps{}), Began: began, Installed: t.install.done.Load()}
	for _, item := range t.install.items {
		id := manifest.Identify(t.Mirror.Catalog, item)
		name, state := t.workloads.State(id)
		s.Unapplied = s.Unapplied || manifest.IsReleased(item.Object) && int64(item.Wave) > t.install.applied.Load()
		// A Job that is no hook may well be waiting for a step.
		if state.Found != "" && (item.Awaited || !state.Ends) {
			heldSince := ask(t.progress, func(h *history.History) time.Duration { return h.HeldSince(id, name) })
			s.Awaited = append(s.Awaited, finish.Awaited{ID: id, Name: name, Found: state.Found, IsHook: state.Ends, HeldSince: heldSince})
		}
	}
	return s
}

func (t *trial) recordStart(s finish.StartSnapshot, start *finish.Start) {
	onlyHooks := !slices.ContainsFunc(s.Awaited, func(w finish.Awaited) bool { return !w.IsHook })
	for _, w := range s.Awaited {
		switch {
		case w.IsHook && !onlyHooks: // it most likely waits for the others
		case start.Late:
			t.overdue = append(t.overdue, func() bool {
				_, state := t.workloads.State(w.ID)
				return state.Found == ""
			})
			t.Record(trace.Event{
				Type: trace.StepEnd, Program: w.Name, Object: w.ID, Failed: true, TimedOut: true, Starved: start.Starved,
				Message: fmt.Sprintf("after %s, %s", start.Allowed.Round(100*time.Millisecond), w.Found),
			})
		case len(t.Plan.Steps) > 0:
			t.Record(trace.Event{Type: trace.Wait, Program: w.Name, Message: fmt.Sprintf("the steps begin without %s, which a fault holds back", w.Name)})
		}
	}
}
