package explore

import (
	"context"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/scenario"
)

const shortestWait = 100 * time.Millisecond

type shrinker struct {
	worker *run.Worker
	job    run.Job
	cause  judge.Cause
	best   *run.Done
}

// Shrink returns the trial with the fewest faults and the shortest waits that fails as the given one did.
// With an error it returns the smallest so far.
func Shrink(ctx context.Context, worker *run.Worker, job run.Job, failed *run.Done) (*run.Done, error) {
	job.Purpose = "shrink"
	s := &shrinker{worker: worker, job: job, cause: judge.CauseOf(failed.Findings), best: failed}
	err := s.dropFaults(ctx)
	for i := 0; err == nil && i < len(s.best.Plan.Faults); i++ {
		if err = s.dropObjects(ctx, i); err == nil {
			err = s.shorten(ctx, i)
		}
	}
	if err == nil && job.Baseline != nil {
		// Without same-end the scenario needs no clean runs.
		s.job.Baseline = nil
		_, err = s.adopt(ctx, func(p *plan.Plan) { delete(p.Judges, "same-end") })
	}
	return s.best, err
}

// fails runs a changed plan, and returns the trial if it has all of the findings.
func (s *shrinker) fails(ctx context.Context, change func(*plan.Plan)) (*run.Done, error) {
	job := s.job
	if job.Plan = s.best.Plan.Derive(change); job.Plan.Validate() != nil {
		return nil, nil //nolint:nilerr // a trigger needs what the change dropped, so it is no candidate
	}
	tried, err := s.worker.Run(ctx, job)
	if err != nil || !s.cause.Within(judge.CauseOf(tried.Findings)) {
		return nil, err
	}
	return tried, nil
}

func (s *shrinker) adopt(ctx context.Context, change func(*plan.Plan)) (bool, error) {
	tried, err := s.fails(ctx, change)
	if tried != nil {
		s.best = tried
	}
	return tried != nil, err
}

// minimise removes ever smaller runs of a list's items, until no single one can go.
func minimise(length func() int, without func(from, to int) (bool, error)) error {
	for size := max(1, length()/2); size > 0; size /= 2 {
		for from := 0; from < length(); {
			removed, err := without(from, min(from+size, length()))
			if err != nil {
				return err
			}
			if !removed {
				from += size
			}
		}
	}
	return nil
}

func (s *shrinker) dropFaults(ctx context.Context) error {
	return minimise(func() int { return len(s.best.Plan.Faults) }, func(from, to int) (bool, error) {
		if to-from == len(s.best.Plan.Faults) && s.job.Explored {
			return false, nil // the clean runs have shown that already
		}
		return s.adopt(ctx, func(p *plan.Plan) {
			if p.Faults = slices.Delete(p.Faults, from, to); len(p.Faults) == 0 {
				p.WithoutFaults()
			}
		})
	})
}

// dropObjects shrinks a reorder, down to a plain late fault.
func (s *shrinker) dropObjects(ctx context.Context, i int) error {
	length := func() int { return len(s.best.Plan.Faults[i].Reorder) }
	return minimise(length, func(from, to int) (bool, error) {
		if to-from == length() {
			return false, nil
		}
		return s.adopt(ctx, func(p *plan.Plan) {
			f := &p.Faults[i]
			if f.Reorder = slices.Delete(f.Reorder, from, to); len(f.Reorder) == 1 {
				f.Late, f.Reorder, f.Ordered, f.Gap = &scenario.Target{Object: f.Reorder[0]}, nil, false, nil
			}
		})
	})
}

// shorten looks for the shortest wait that still fails every time: none at all if the program is held while the fault
// ends, and otherwise twice the shortest that failed once, since that one is on the edge of a race.
func (s *shrinker) shorten(ctx context.Context, i int) error {
	until := s.best.Plan.Faults[i].Until
	if until == nil || until.Then.IsZero() {
		return nil
	}
	waiting := func(d time.Duration) func(*plan.Plan) {
		return func(p *plan.Plan) { p.Faults[i].Until.Then = exactly(d) }
	}
	tried, err := s.fails(ctx, waiting(0))
	if tried != nil && !until.Missed.IsZero() && allRefused(tried.Events, i+1) {
		s.best = tried
		return nil
	}
	for wait := shortestWait; err == nil && 2*wait < until.Then.Min; wait *= 2 {
		if tried, err = s.fails(ctx, waiting(wait)); tried != nil {
			_, err = s.adopt(ctx, waiting(2*wait))
			break
		}
	}
	return err
}

// allRefused reports whether each miss of the fault was a request that failed, which no later event can make up for.
func allRefused(events []trace.Event, fault int) bool {
	return !slices.ContainsFunc(events, func(miss trace.Event) bool {
		return miss.Type == trace.Miss && miss.Fault == fault && !slices.ContainsFunc(events, func(reply trace.Event) bool {
			return reply.Type == trace.Response && reply.Request == miss.Request && reply.Code >= 400
		})
	})
}
