package explore

import (
	"context"
	"sync"

	"github.com/tardy/tardy/harness/internal/ending"
	"github.com/tardy/tardy/harness/internal/load"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/runner"
)

// Subject is a scenario, and what all its trials share.
type Subject struct {
	load.Loaded
	// Explored says that explore chose its faults, and NoFaults leaves them out.
	Explored, NoFaults bool

	mutex    sync.Mutex
	baseline *ending.Baseline
}

// Job draws the plan. For same-end, the first job also makes the clean runs, on the worker.
func (s *Subject) Job(ctx context.Context, worker *runner.Worker, seed int64) (runner.Job, error) {
	p, err := plan.Draw(s.Scenario, seed)
	if err != nil {
		return runner.Job{}, err
	}
	if s.NoFaults {
		p.WithoutFaults()
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if p.Judges["same-end"] && s.baseline == nil {
		_, s.baseline, err = Learn(ctx, p, s.Inputs, []*runner.Worker{worker})
	}
	return runner.Job{Plan: p, Inputs: s.Inputs, Baseline: s.baseline, Explored: s.Explored}, err
}
