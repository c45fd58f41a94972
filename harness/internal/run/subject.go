package run

import (
	"context"
	"sync"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/run/load"
)

// Subject is a scenario, and what all its trials share.
type Subject struct {
	load.Loaded
	// Explored says that explore chose its faults, and NoFaults leaves them out.
	Explored, NoFaults bool

	mutex    sync.Mutex
	baseline *endstate.Baseline
}

// Job draws the plan. For same-end, the first job also makes the clean runs, on the worker.
func (s *Subject) Job(ctx context.Context, worker *Worker, seed int64) (Job, error) {
	p, err := plan.Draw(s.Scenario, seed)
	if err != nil {
		return Job{}, err
	}
	if s.NoFaults {
		p.WithoutFaults()
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if p.Judges["same-end"] && s.baseline == nil {
		_, s.baseline, err = Learn(ctx, p, s.Inputs, []*Worker{worker})
	}
	return Job{Plan: p, Inputs: s.Inputs, Baseline: s.baseline, Explored: s.Explored}, err
}
