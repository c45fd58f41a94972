package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

// The kubelet's back-off, scaled down: the first restart is at once, and each after that waits twice as long.
const (
	firstBackOff = 100 * time.Millisecond
	maxBackOff   = 2 * time.Second
)

// startOperators starts those that back a Service before the others, so that only a fault makes a backend late.
func (t *trial) startOperators(ctx context.Context) error {
	for _, backends := range []bool{true, false} {
		var started []*program.Program
		for _, operator := range t.Plan.Operators {
			if p := t.programs[operator.Name]; backends == (len(operator.Serves) > 0) {
				started = append(started, p)
				t.Go(func(ctx context.Context) error { return supervise(ctx, p) })
			}
		}
		for _, p := range started {
			if err := p.AwaitStart(ctx); err != nil {
				return err
			}
			if backends {
				t.awaitServing(ctx, p)
			}
		}
	}
	return context.Cause(ctx)
}

func supervise(ctx context.Context, p *program.Program) error {
	for backOff := time.Duration(0); ; backOff = min(max(firstBackOff, 2*backOff), maxBackOff) {
		if _, err := p.Run(ctx, 0); err != nil {
			return err
		}
		if err := poll.Sleep(ctx, backOff); err != nil {
			return err
		}
	}
}

// awaitServing gives up as soon as the operator exits or cannot start: then the others have to cope without it.
func (t *trial) awaitServing(ctx context.Context, p *program.Program) {
	limited, cancel := context.WithTimeout(ctx, t.Plan.Scale(plan.StepTimeout))
	defer cancel()
	go func() {
		_ = p.AwaitTrouble(limited)
		cancel()
	}()
	if err := t.router.AwaitServing(limited, p.Name); errors.Is(err, context.DeadlineExceeded) {
		t.Trace.Notef("%s was not serving after %s (%v), so the trial went on without it", p.Name, t.Plan.Scale(plan.StepTimeout), err)
	}
}

// awaitReady reports whether every operator's ready has fired. It is recorded like a wait step.
func (t *trial) awaitReady(ctx context.Context) (bool, error) {
	for i, operator := range t.Plan.Operators {
		ready := t.triggers[plan.Index("operators", i)]
		if ready == nil {
			continue
		}
		limit := cmp.Or(operator.ReadyWithin, t.Plan.Scale(plan.StepTimeout))
		limited, cancel := context.WithTimeout(ctx, limit)
		err := ready.Wait(limited)
		if cancel(); err != nil && operator.ReadyWithin == 0 && t.progress.waitsForLease() {
			// A leader that a fault killed on its way to being ready has to sit out its own lease.
			limit += t.Plan.Scale(leaseWait)
			limited, cancel = context.WithTimeout(ctx, t.Plan.Scale(leaseWait))
			err = ready.Wait(limited)
			cancel()
		}
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		if err != nil {
			why := cmp.Or(t.programs[operator.Name].Blocked(), ready.Pending())
			t.Record(trace.Event{
				Type: trace.StepEnd, Program: operator.Name, Failed: true, TimedOut: true,
				Message: fmt.Sprintf("%s was not ready after %s: %s", operator.Name, limit, why),
			})
			return false, nil //nolint:nilerr // the program's failure, which is in the trace
		}
	}
	return true, nil
}
