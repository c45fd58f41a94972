package finish

import (
	"cmp"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
)

// StartSnapshot is all that the beginning of the steps depends on.
type StartSnapshot struct {
	Snapshot
	// Began is since when the trial has waited, and Installed says that the setup's last hook is through.
	Began     time.Duration
	Installed bool
	// Unapplied says that a chart's own objects still wait for a hook. Nobody would begin to use it then.
	Unapplied bool
	Awaited   []Awaited
}

// Awaited is a workload of the setup that is not available yet, or a hook that has not ended.
type Awaited struct {
	ID          object.ID
	Name, Found string
	IsHook      bool
	// HeldSince is 0 unless a fault holds it back.
	HeldSince time.Duration
}

// Start is how the wait for the setup's workloads ends.
type Start struct {
	// Late says that they had the allowed time and did not make it. Starved says that the machine took much of that.
	Late, Starved bool
	Allowed       time.Duration
}

const (
	// heldGrace is how long a workload that has run into a fault gets to show that this does not hold it back.
	heldGrace = 100 * time.Millisecond
	// lastingWait is how long the steps wait for workloads that a lasting fault may be holding back through others.
	lastingWait = 10 * time.Second
)

// DecideStart returns whether the steps begin, or else nil and when to decide again. They begin once the workloads are
// available. They also begin without those that a fault holds back, since coping with that is the race.
func DecideStart(s StartSnapshot, now time.Duration) (start *Start, wakeAt time.Duration) {
	if s.Installed && len(s.Awaited) == 0 {
		return &Start{}, 0
	}
	since := max(s.Began, s.Faults.LastChange)
	decided := &Start{Allowed: cmp.Or(s.Plan.ReadyWithin, s.Plan.Limit(plan.StepTimeout+2*s.Faults.Length+s.Unavoidable)) + s.Lag}
	heldSince := s.allHeldSince()
	switch {
	case heldSince > 0 && !s.Unapplied:
		since = heldSince
		decided.Allowed = s.Plan.Scale(heldGrace)
	case s.Faults.Busy:
		return nil, Never
	case s.Faults.Lasting && !s.Faults.Unfired:
		decided.Allowed = min(decided.Allowed, s.Plan.Scale(lastingWait))
	default:
		decided.Late = len(s.Awaited) > 0
	}
	left := s.Losses.Left(decided.Allowed, since, now)
	if left > 0 {
		return nil, now + left
	}
	decided.Starved = s.Losses.Starved(decided.Allowed, since, now)
	return decided, 0
}

// allHeldSince is 0 unless a fault holds back all that is awaited. A hook may be waiting for the others.
func (s StartSnapshot) allHeldSince() time.Duration {
	var since time.Duration
	for _, w := range s.Awaited {
		if w.HeldSince == 0 && !w.IsHook {
			return 0
		}
		since = max(since, w.HeldSince)
	}
	return since
}
