package trial

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/finish"
	"github.com/tardy/tardy/harness/internal/trial/helm"
	"github.com/tardy/tardy/harness/internal/trial/workload"
)

// awaitWorkloads reports whether the steps can begin. A workload that is not available in time is recorded like an
// operator that is not ready.
func (t *trial) awaitWorkloads(ctx context.Context) (bool, error) {
	if !t.Plan.RunsPods() && t.install.done.Load() {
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
	s.Unapplied = int(t.install.released.Load()) < len(t.install.ofSetup())
	add := func(id object.ID, name string, state workload.State) {
		if state.Found != "" && !slices.ContainsFunc(s.Awaited, func(w finish.Awaited) bool { return w.ID == id }) {
			heldSince := ask(t.progress, func(h *history.History) time.Duration { return h.HeldSince(id, name) })
			s.Awaited = append(s.Awaited, finish.Awaited{ID: id, Name: name, Found: state.Found, IsHook: state.Ends, HeldSince: heldSince})
		}
	}
	for _, id := range t.install.workloads() {
		name, state := t.workloads.State(id)
		// A Job that is no hook may well be waiting for a step.
		if !state.Ends {
			add(id, name, state)
		}
	}
	wait := cmp.Or(t.install.waiting.Load(), &helm.Wait{})
	for _, id := range wait.Objects {
		name, state := wait.State(id)
		add(id, name, state)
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
				return !slices.ContainsFunc(t.startSnapshot(0).Awaited, func(still finish.Awaited) bool { return still.ID == w.ID })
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
