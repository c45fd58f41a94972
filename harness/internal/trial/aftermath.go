package trial

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/finish"
)

// A trial that has given up goes on for aftermathLength on its own clock, and for at most aftermathLimit on the machine's.
// Its verdict is settled by then, so the servers' housekeeping may be much later than usual.
const (
	aftermathLength = time.Hour
	aftermathLimit  = 5 * time.Second
	aftermathSlack  = 30 * time.Second
)

// followAftermath says whether what the trial gave up on comes true by itself, and when.
func (t *trial) followAftermath(ctx context.Context) string {
	since := max(t.steps.Ended, t.faults.Status().LastChange)
	t.Access.Keeper.AllowSlack(aftermathSlack)
	var lastWrite atomic.Pointer[trace.Event]
	t.Trace.Listen(func(event trace.Event) {
		isHousekeeping := event.Object.Resource == object.Leases.Key() || event.Object.Resource == object.Events.Key() || strings.Contains(event.Object.Resource, "reviews.")
		if event.Type == trace.Request && !event.Reads() && !isHousekeeping && t.Roles().IsOperator(event.Program) {
			lastWrite.Store(&event)
		}
	})
	limited, cancel := context.WithTimeout(ctx, t.Plan.Scale(aftermathLimit))
	defer cancel()
	for !finish.Recovered(t.snapshot(t.steps)) {
		if t.Clock.Now() >= since+aftermathLength {
			return "left to go on, it did not recover within an hour"
		}
		err := t.awaitChange(limited, since+aftermathLength)
		if err != nil {
			return "left to go on, it did not recover within " + result.Length(t.Clock.Now()-since)
		}
	}
	note := "left to go on, it recovered after " + result.Length(t.Clock.Now()-since)
	write := lastWrite.Load()
	if write != nil {
		note += fmt.Sprintf(", when %s came back to it and sent %s", write.Program, write.Asked())
	}
	return note
}
