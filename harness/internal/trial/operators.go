package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/program"
	"github.com/tardy/tardy/harness/internal/trial/trigger"
)

// startOperators starts those that back a Service before the others, so that only a fault makes a backend late.
func (t *trial) startOperators(ctx context.Context) error {
	var servers, others []*program.Program
	for _, operator := range t.Plan.Operators {
		if len(operator.Serves) > 0 {
			servers = append(servers, t.programs.Get(operator.Name))
		} else {
			others = append(others, t.programs.Get(operator.Name))
		}
	}
	began := t.Clock.Now()
	err := t.startAll(ctx, servers)
	if err != nil {
		return err
	}
	for _, server := range servers {
		outcome := t.awaitServing(ctx, server)
		if len(others)+len(t.Plan.Steps) > 0 {
			waited := (t.Clock.Now() - began).Round(10 * time.Millisecond)
			t.Record(trace.Event{Type: trace.Wait, Program: server.Name, Message: fmt.Sprintf("the rest waited %s for %s, which %s", waited, server.Name, outcome)})
		}
	}
	return t.startAll(ctx, others)
}

func (t *trial) startAll(ctx context.Context, operators []*program.Program) error {
	for _, p := range operators {
		t.Go(t.launchers[p.Name])
	}
	for _, p := range operators {
		err := p.AwaitStart(ctx)
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (t *trial) supervise(ctx context.Context, p *program.Program) error {
	for restarts := 0; ; restarts++ {
		_, err := p.Run(ctx, 0)
		if err != nil {
			return err
		}
		err = t.Sleep(ctx, program.BackOff(restarts, t.Plan.BackOff))
		if err != nil {
			return err
		}
	}
}

// servingGrace is how long a server that has run into a fault gets to show that this does not keep it from serving.
const servingGrace = 100 * time.Millisecond

var (
	errHeldBack = errors.New("a fault holds back")
	errNotUp    = errors.New("has exited or cannot start")
)

// awaitServing says what became of the wait. It gives up as soon as the operator exits, cannot start, or is held back
// by a fault: then the others have to cope without it, which is the race.
func (t *trial) awaitServing(ctx context.Context, p *program.Program) string {
	limit := t.Plan.Limit(plan.StepTimeout)
	limited, stop := t.Meter.Limit(ctx, limit)
	defer stop()
	waiting, giveUp := context.WithCancelCause(limited)
	go func() {
		_ = p.AwaitTrouble(waiting)
		giveUp(errNotUp)
	}()
	go func() {
		select {
		case <-t.progress.disturbed:
		case <-waiting.Done():
		}
		grace, stop := t.Meter.Limit(waiting, t.Plan.Scale(servingGrace))
		defer stop()
		<-grace.Done()
		giveUp(errHeldBack)
	}()
	err := t.router.AwaitServing(waiting, p.Name)
	cause := context.Cause(waiting)
	switch {
	case err == nil:
		return "now serves"
	case errors.Is(cause, errHeldBack), errors.Is(cause, errNotUp):
		return cause.Error()
	}
	t.Trace.Notef("%s was not serving after %s (%v), so the trial went on without it", p.Name, limit, err)
	return "still does not serve"
}

// awaitReady reports whether every operator's ready has fired. A failure is recorded like that of a wait step.
func (t *trial) awaitReady(ctx context.Context) (bool, error) {
	for i, operator := range t.Plan.Operators {
		ready := t.triggers[plan.Index("operators", i)]
		if ready == nil {
			continue
		}
		began := t.Clock.Now()
		limit, fired := t.awaitTrigger(ctx, ready, operator.ReadyWithin)
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		if !fired {
			t.overdue = append(t.overdue, ready.Fired)
			why := cmp.Or(t.programs.Get(operator.Name).Blocked(), ready.Pending())
			t.Record(trace.Event{
				Type: trace.StepEnd, Program: operator.Name, Failed: true, TimedOut: true, Starved: t.Meter.Starved(limit, began),
				Message: fmt.Sprintf("%s was not ready after %s: %s", operator.Name, limit.Round(100*time.Millisecond), why),
			})
			return false, nil
		}
	}
	return true, nil
}

// awaitTrigger waits for as long as the scenario says. The default grows by the time that a leader may have to sit out
// a lease, which is learned on the way. It returns the limit that applied.
func (t *trial) awaitTrigger(ctx context.Context, ready *trigger.Trigger, written time.Duration) (limit time.Duration, fired bool) {
	for {
		wanted := cmp.Or(written, t.Plan.Limit(plan.StepTimeout+ask(t.progress, func(h *history.History) time.Duration { return h.Leases.Allowance() })))
		if wanted <= limit || ctx.Err() != nil {
			return limit, false
		}
		limited, cancel := t.Meter.Limit(ctx, wanted-limit)
		err := ready.Wait(limited)
		cancel()
		limit = wanted
		if err == nil {
			return limit, true
		}
	}
}
