package run

import (
	"context"
	"sync"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run/load"
)

// Subject is a scenario, and what all its trials share.
type Subject struct {
	load.Loaded
	// Explored says that explore chose its faults, and NoFaults leaves them out.
	Explored, NoFaults bool
	// Strict makes findings of warnings.
	Strict bool
	// Interactive says that a gate of it is a test in progress, which cannot be run an extra time.
	Interactive bool

	mutex sync.Mutex
	clean *Clean
	// control is the run without faults that shows whether a knownFailure is due to them.
	control *Done
	// compared is the run without faults that the first failure has made, if there was no other.
	compared *Done
}

// Job draws the plan. The first job also makes the runs without faults that the judges need, which the watcher follows.
func (s *Subject) Job(ctx context.Context, q *Queue, seed int64, watcher Watcher) (Job, error) {
	p, err := plan.Draw(s.Scenario, seed)
	if err != nil {
		return Job{}, err
	}
	if s.NoFaults {
		p.WithoutFaults()
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	err = s.runWithoutFaults(ctx, q, p, watcher)
	if err != nil {
		return Job{}, err
	}
	job := Job{Plan: p, Inputs: s.Inputs, Explored: s.Explored, Strict: s.Strict}
	// A failure that is expected would cost each run up to a minute, for a note that nobody needs.
	if len(p.KnownFailure) == 0 {
		job.FollowFor = FollowLong
	}
	if s.clean != nil {
		job.Plan = s.clean.Apply(p)
		job.Baseline = s.clean.Baseline
		job.Usual = s.clean.Usual
	}
	if s.control != nil {
		job.WithoutFaults = s.control.Findings
	}
	return job, nil
}

func (s *Subject) runWithoutFaults(ctx context.Context, q *Queue, p *plan.Plan, watcher Watcher) error {
	clean := Job{Plan: p.Derive((*plan.Plan).WithoutFaults), Inputs: s.Inputs, Purpose: result.ForClean}
	switch {
	case s.clean != nil || s.control != nil:
		return nil
	case p.NeedsCleanRuns():
		learned, err := q.Learn(ctx, clean, watcher)
		s.clean = learned
		return err
	case len(p.KnownFailure) == 0 || len(p.Faults) == 0 || s.Interactive:
		return nil
	}
	control, err := q.Watch(ctx, clean, watcher)
	if err != nil {
		return err
	}
	s.control = control
	return nil
}
