package trial

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/finish"
)

const (
	// followLimit ends, in real time, the following of a trial that does not idle enough.
	followLimit = time.Minute
	// followSlack is how late the servers' housekeeping may be meanwhile, since the trace is complete by then.
	followSlack = 30 * time.Second
	// followStep is how often the trial looks at what it cannot be told of.
	followStep = 5 * time.Second
)

// hasGivenUp reports whether the trial's time ran out for something that may yet come about.
func (t *trial) hasGivenUp(end trace.Event) bool {
	return !end.TimedOut && !t.faults.Status().Lasting && (len(t.overdue) > 0 || !t.hasRecovered())
}

func (t *trial) hasRecovered() bool {
	isOverdue := slices.ContainsFunc(t.overdue, func(hasComeAbout func() bool) bool { return !hasComeAbout() })
	return !isOverdue && finish.Recovered(t.snapshot(t.steps)) && !t.isLingering()
}

// follow tells slow from never. It watches whether what the trial gave up on comes about by itself, puts that into the
// trace's last event, and returns it in words.
func (t *trial) follow(ctx context.Context, end *trace.Event) string {
	since := max(t.faults.Status().LastChange, min(t.runtime.SlowUntil(), t.Clock.Now()))
	if t.steps.AllSucceeded {
		since = max(since, t.steps.Ended)
	}
	var lastWrite atomic.Pointer[trace.Event]
	t.Trace.Listen(func(event trace.Event) {
		if event.Type == trace.Request && !event.Reads() && !object.IsRoutine(event.Object.Resource) && t.Roles().IsOperator(event.Program) {
			lastWrite.Store(&event)
		}
	})
	limited, cancel := context.WithTimeout(ctx, t.Plan.Scale(followLimit))
	defer cancel()
	for {
		end.Followed = t.Clock.Now() - since
		end.Recovered = t.hasRecovered()
		futile := ask(t.progress, func(h *history.History) string { return h.FutileRetry(t.Clock.Now()) })
		switch {
		case end.Recovered:
			return "it recovers after " + result.Length(end.Followed) + describeReturn(lastWrite.Load())
		case end.Followed >= t.options.FollowFor || limited.Err() != nil:
			return "it did not recover in " + result.Span(end.Followed)
		case end.Followed >= plan.OnlySlow && futile != "":
			return fmt.Sprintf("it did not recover in %s, although %s", result.Span(end.Followed), futile)
		}
		_ = t.awaitChange(limited, min(t.Clock.Now()+followStep, since+t.options.FollowFor)) // the next round sees why it ended
	}
}

func describeReturn(write *trace.Event) string {
	if write == nil {
		return ""
	}
	return fmt.Sprintf(", when %s comes back to it and sends %s", write.Program, write.Asked())
}
