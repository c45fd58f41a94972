// Package shrink finds the fewest faults and the shortest waits with which a plan still shows its findings.
package shrink

import (
	"context"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/scenario"
)

const shortestWait = 100 * time.Millisecond

// Run carries out a job. A queue's Run is one.
type Run func(context.Context, run.Job) (*run.Done, error)

type shrinker struct {
	run  Run
	job  run.Job
	ids  []string
	best *run.Done
}

func exactly(d time.Duration) scenario.Span { return scenario.Span{Min: d, Max: d} }

// Smallest returns the smallest trial that has the findings with those ids, as the failed one does.
// With an error it returns the smallest so far.
func Smallest(ctx context.Context, carryOut Run, job run.Job, failed *run.Done, ids []string) (*run.Done, error) {
	job.Purpose = result.ForShrink
	job.FollowFor = 0
	s := &shrinker{run: carryOut, job: job, ids: ids, best: failed}
	err := s.shrink(ctx)
	return s.best, err
}

func (s *shrinker) shrink(ctx context.Context) error {
	err := s.dropFaults(ctx)
	if err != nil {
		return err
	}
	err = s.dropSteps(ctx)
	if err != nil {
		return err
	}
	for i := range s.best.Plan.Faults {
		err = s.dropObjects(ctx, i)
		if err != nil {
			return err
		}
		err = s.shorten(ctx, i)
		if err != nil {
			return err
		}
	}
	if s.job.Baseline == nil {
		return nil
	}
	if slices.ContainsFunc(s.best.Findings, func(f result.Finding) bool {
		return slices.Contains(s.ids, f.ID) && judge.NeedsCleanRuns(f)
	}) {
		return nil
	}
	// Without those judges the scenario needs no clean runs.
	s.job.Baseline = nil
	_, err = s.adopt(ctx, (*plan.Plan).WithoutComparing)
	return err
}

// fails runs a changed plan, and returns the trial if it has all of the findings.
func (s *shrinker) fails(ctx context.Context, change func(*plan.Plan)) (*run.Done, error) {
	job := s.job
	job.Plan = s.best.Plan.Derive(change)
	if job.Plan.Validate() != nil {
		return nil, nil //nolint:nilerr // a trigger needs what the change dropped, so it is no candidate
	}
	// The manifests of a fault's steps are known by the fault's place in the list, which may have changed.
	if slices.ContainsFunc(job.Plan.Faults, func(f scenario.Fault) bool { return len(f.Do) > 0 }) {
		inputs, err := preflight.Prepare(job.Plan)
		if err != nil {
			return nil, nil //nolint:nilerr // a step needs what the change dropped
		}
		job.Inputs = inputs
	}
	tried, err := s.run(ctx, job)
	if err != nil || !tried.Shows(s.ids) {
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
		if to-from == len(s.best.Plan.Faults) && s.job.Explored && !slices.ContainsFunc(s.best.Findings, judge.MayNeedNoFault) {
			return false, nil // the clean runs have shown that already
		}
		return s.adopt(ctx, func(p *plan.Plan) {
			p.Faults = slices.Delete(p.Faults, from, to)
			if len(p.Faults) == 0 {
				p.WithoutFaults()
			}
		})
	})
}

// dropSteps ends the plan at the earliest point of rest at which the findings show. The clean runs have a state there too.
func (s *shrinker) dropSteps(ctx context.Context) error {
	for _, rest := range slices.Backward(s.best.Plan.Rests()) {
		if rest == len(s.best.Plan.Steps)-1 {
			continue
		}
		dropped, err := s.adopt(ctx, func(p *plan.Plan) { p.Steps, p.Expect = p.Steps[:rest+1], nil })
		if !dropped {
			return err
		}
	}
	return nil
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
			f.Reorder = slices.Delete(f.Reorder, from, to)
			if len(f.Reorder) == 1 {
				f.Late = &scenario.Target{Object: f.Reorder[0]}
				f.Reorder = nil
				f.Ordered = false
				f.Gap = nil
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
	// Most flaws need no particular length, so the shortest wait comes first. The others double, and are bisected.
	var waits []time.Duration
	for wait := shortestWait; 2*wait < until.Then.Min; wait *= 2 {
		waits = append(waits, wait)
	}
	low, high := 0, len(waits)
	for next := 0; err == nil && low < high; next = (low + high) / 2 {
		tried, err = s.fails(ctx, waiting(waits[next]))
		if tried != nil {
			high = next
		} else {
			low = next + 1
		}
	}
	if err == nil && high < len(waits) {
		_, err = s.adopt(ctx, waiting(2*waits[high]))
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
