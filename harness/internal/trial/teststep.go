package trial

import (
	"context"
	"fmt"
	"syscall"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// runTest runs the tests of a step once. With a stopAt they only make work, and the step succeeds however they end.
func (t *trial) runTest(ctx context.Context, step scenario.Step, end *trace.Event) error {
	stop, err := t.board.Add(step.StopAt, true)
	if err != nil {
		return err
	}
	if stop != nil {
		stop.Arm()
		t.Go(func(ctx context.Context) error {
			defer stop.Release()
			err := stop.Wait(ctx)
			if err == nil {
				note := trace.Event{Type: trace.Note, Message: fmt.Sprintf("%s is stopped, as its stopAt says", step.Name)}
				t.programs.Get(step.Name).Signal(syscall.SIGKILL, 0, "", func() { t.Record(note) })
			}
			return err
		})
	}
	err = t.runGate(ctx, step, end)
	if step.StopAt != nil && end.Message == "" {
		end.Failed = false
	}
	return err
}
