package trial

import (
	"context"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// A clean run has ended when nothing new has happened for quietFor, or at the latest quietLimit after its steps.
const (
	quietFor   = 1500 * time.Millisecond
	quietLimit = 15 * time.Second
)

// followEnding compares the objects with the clean runs' from now on, as if that were one more expectation.
func (t *trial) followEnding(context.Context) error {
	if t.options.Baseline != nil {
		t.compareEnding()
		t.Go(func(ctx context.Context) error {
			for poll.Sleep(ctx, 50*time.Millisecond) == nil {
				t.compareEnding()
			}
			return nil
		})
	}
	return nil
}

func (t *trial) compareEnding() {
	baseline := t.options.Baseline
	if baseline == nil {
		return
	}
	t.comparing.Lock()
	defer t.comparing.Unlock()
	found := strings.Join(baseline.Differences(t.ending.State(t.Mirror, baseline.Objects()), t.applier.IsPutOff), "\n")
	if t.differences == nil || *t.differences != found {
		t.differences = &found
		t.Record(trace.Event{Type: trace.Check, Check: trace.SameEnd, Failed: found != "", Message: found})
	}
}

// isLearning reports whether a clean run should go on, because its programs may not have finished.
func (t *trial) isLearning(stepsEnded time.Time) bool {
	return t.options.OnEnding != nil && time.Since(t.ending.Activity()) < t.Plan.Scale(quietFor) && time.Since(stepsEnded) < t.Plan.Scale(quietLimit)
}

func (t *trial) reportEnding() {
	if t.options.OnEnding != nil {
		t.options.OnEnding(t.ending.Final(t.Mirror))
	}
	if baseline := t.options.Baseline; baseline != nil {
		for _, extra := range baseline.Extras(t.ending.State(t.Mirror, nil)) {
			t.Trace.Notef("%s", extra)
		}
	}
}

func (t *trial) watchEnding() {
	t.ending = endstate.NewWatch()
	if t.options.Baseline != nil || t.options.OnEnding != nil {
		t.Trace.Listen(t.ending.Observe)
	}
}

// comparesEnding reports whether the end must be the clean runs'. After a failed step it cannot be.
func (t *trial) comparesEnding(steps stepsOutcome) bool {
	return t.options.Baseline != nil && steps.allSucceeded
}
