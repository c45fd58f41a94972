package trial

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// comparePause keeps a burst of changes from being compared one by one.
const comparePause = 50 * time.Millisecond

func (t *trial) watchEnding() {
	t.ending = endstate.NewWatch()
	if t.options.Baseline != nil || t.options.OnEnding != nil {
		t.Trace.Listen(t.ending.Observe)
	}
}

// followEnding compares the objects with the clean runs' from now on, as if that were one more expectation.
func (t *trial) followEnding(context.Context) error {
	if t.options.Baseline == nil {
		return nil
	}
	changed := make(chan struct{}, 1)
	t.Trace.Listen(func(event trace.Event) {
		if event.Type == trace.Change || event.Type == trace.Commit || event.Type == trace.StepEnd || event.Type == trace.FaultEnd {
			world.Wake(changed)
		}
	})
	t.compareEnding()
	t.Go(func(ctx context.Context) error {
		for {
			select {
			case <-changed:
			case <-ctx.Done():
			}
			if t.Sleep(ctx, comparePause) != nil {
				return nil //nolint:nilerr // the trial is over
			}
			t.compareEnding()
		}
	})
	return nil
}

func (t *trial) compareEnding() {
	baseline := t.options.Baseline
	if baseline == nil {
		return
	}
	t.comparing.Lock()
	defer t.comparing.Unlock()
	differences := baseline.Differences(t.ending.State(t.Mirror, baseline.Objects()), t.applier.IsPutOff)
	if t.compared && slices.Equal(differences, t.differences) {
		return
	}
	t.compared = true
	t.differences = differences
	var lines []string
	for _, difference := range differences {
		lines = append(lines, difference.Text)
	}
	t.Record(trace.Event{Type: trace.Check, Check: trace.SameEnd, Failed: len(lines) > 0, Message: strings.Join(lines, "\n")})
}

func (t *trial) reportEnding() {
	if t.options.OnEnding != nil {
		t.router.RecordTrust(t.Context())
		t.options.OnEnding(t.ending.Final(t.Mirror))
	}
	baseline := t.options.Baseline
	if baseline != nil {
		for _, extra := range baseline.Extras(t.ending.State(t.Mirror, nil)) {
			t.Trace.Notef("%s", extra)
		}
	}
}
