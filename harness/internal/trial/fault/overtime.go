package fault

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

const (
	// maxOvertime frees a gate that spins while it waits, as for a file.
	maxOvertime = 2 * time.Second
	// maxOvertimeHold frees a request if ending the fault turns out to need that very request.
	maxOvertimeHold = 10 * time.Second
	// A gate counts as asleep after two looks, since one can fall between two of its threads.
	looksAsleep = 2
	// One that was at work gets more, since it also looks asleep between its exit and Tardy's learning of that.
	looksAfterWork = 20
	betweenLooks   = 5 * time.Millisecond
)

// overtime is the time for which a fault that is due to end stays on because a gate with guards is at work. Without it,
// a gate that has wrongly decided to exit 0, and is slow to do so, would be made right by the end of the fault.
// No program has a miss more for it: a request ends the overtime, and is served once the fault has ended.
type overtime struct {
	requested atomic.Bool
	// served is closed when requests may go on.
	served chan struct{}
}

// awaitOvertime returns when the fault may end. The caller ends it, and then calls release.
func (f *fault) awaitOvertime(ctx context.Context) (release func()) {
	gate := f.runningGateWithGuards()
	if gate == "" || f.until == nil || f.spec.Until.Missed.IsZero() || f.spec.Until.Then.IsZero() {
		return func() {}
	}
	extra := &overtime{served: make(chan struct{})}
	f.overtime.Store(extra)
	limited, cancel := f.World.Meter.Limit(ctx, f.World.Plan.Scale(maxOvertime))
	defer cancel()
	for looksLeft := looksAsleep; !extra.requested.Load() && f.World.Meter.Follows(gate); {
		looksLeft--
		if f.World.Meter.IsAtWork(gate) {
			looksLeft = looksAfterWork
		}
		if looksLeft == 0 || f.World.Sleep(limited, betweenLooks) != nil {
			break
		}
	}
	return func() { close(extra.served) }
}

func (f *fault) runningGateWithGuards() string {
	for _, step := range f.World.Plan.Steps {
		if len(step.Guards) > 0 && f.World.Meter.Follows(step.Name) {
			return step.Name
		}
	}
	return ""
}

// endOvertime returns when the request may go on, which is at once unless the fault is in overtime.
func (f *fault) endOvertime(r *proxy.Request) {
	extra := f.overtime.Load()
	if extra == nil || isClosed(extra.served) || !f.counts(r.Program) {
		return
	}
	extra.requested.Store(true)
	limited, cancel := clock.WithTimeout(r.Context(), f.World.Clock, f.World.Plan.Scale(maxOvertimeHold))
	defer cancel()
	select {
	case <-extra.served:
	case <-limited.Done():
	}
}
