package trial

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// comparePause keeps a burst of changes from being compared one by one.
const comparePause = 50 * time.Millisecond

func (t *trial) watchEnding() {
	t.ending = endstate.NewWatch(t.names)
	if t.options.Baseline == nil && t.options.OnEnding == nil {
		return
	}
	t.Trace.Listen(t.ending.Observe)
	for _, r := range t.Mirror.Catalog.All(func(r object.Resource) bool { return !object.IsRoutine(r.Key()) }) {
		for _, o := range t.Mirror.List(r.ID("", "")) {
			t.names.Assigned(r.ID(o.GetNamespace(), o.GetName()), o)
		}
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
	differences := baseline.Differences(t.ending.State(t.Mirror, baseline), func(place trace.Place) bool {
		return t.applier.IsPutOff(place.Object) || endstate.Ignores(t.Plan.SameEnd, place)
	})
	previous := t.differences.Swap(&differences)
	if previous != nil && slices.Equal(differences, *previous) {
		return
	}
	var lines []string
	for _, difference := range differences[:min(len(differences), shownOnTheWay)] {
		if !difference.Minor {
			lines = append(lines, difference.Text)
		}
	}
	t.Record(trace.Event{Type: trace.Check, Check: trace.SameEnd, Failed: len(lines) > 0, Message: strings.Join(lines, "\n")})
}

// shownOnTheWay limits the differences in each change of the check. The trace's last event has them all.
const shownOnTheWay = 5

func (t *trial) currentDifferences() []endstate.Difference {
	return *cmp.Or(t.differences.Load(), &[]endstate.Difference{})
}

func (t *trial) reportEnding() {
	if t.options.OnEnding != nil {
		t.router.RecordTrust(t.Context())
		t.options.OnEnding(t.ending.Clean(t.Mirror))
	}
	baseline := t.options.Baseline
	if baseline != nil {
		for _, extra := range baseline.Extras(t.ending.State(t.Mirror, baseline)) {
			t.Trace.Notef("%s", extra)
		}
	}
}
