// Package explore finds races with no fault written. Its stages are learn, choose (the package strategy), run, confirm
// and shrink. Each hands the next plain data: a profile, candidates, a journal, and flaws.
package explore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
)

// Options say what to explore, and with what.
type Options struct {
	// Base has its names resolved. Its faults are left out.
	Base    *plan.Plan
	Inputs  *preflight.Inputs
	Workers []*run.Worker
	// Shard counts from 1 to Shards.
	Shard, Shards int64
	Budget        time.Duration
	// OnProgress is told how far it is.
	OnProgress func(phase, detail string)
	// SaveFlaw is given each flaw's smallest trial, the ids that it stands for, and the clocks on which it came back.
	SaveFlaw func(smallest *run.Done, ids, confirmedOn []string) (result.Flaw, error)
}

type explorer struct {
	Options
	baseline *endstate.Baseline

	mutex   sync.Mutex
	journal Journal
	summary result.Exploration
	// saveErr is kept apart, since the end of the budget excuses any other error.
	saveErr error
}

// Run explores until nothing is left to try, or the budget is spent. It returns the trials of the plans and a summary,
// even with an error.
func Run(ctx context.Context, options Options) ([]result.Trial, result.Exploration, error) {
	e := &explorer{Options: options, summary: result.Exploration{Dependencies: []string{}, Flaws: []result.Flaw{}}}
	err := e.explore(ctx)
	e.journal.Summarize(&e.summary)
	for i, flaw := range e.summary.Flaws {
		e.summary.Flaws[i].Plans = e.journal.Showing(flaw.IDs)
	}
	return e.journal.Trials(), e.summary, err
}

var errBudget = errors.New("the budget is spent")

func (e *explorer) explore(ctx context.Context) error {
	began := time.Now()
	profile, err := e.learn(ctx)
	if err != nil {
		return err
	}
	// However long learning takes, plans get half of the budget.
	budget, cancel := context.WithTimeoutCause(ctx, max(e.Budget-time.Since(began), e.Budget/2), errBudget)
	defer cancel()
	err = e.tryAll(budget, "plans with one fault", e.ownShare(strategy.Single(e.Base, profile)))
	if err == nil {
		err = e.tryAll(budget, "pairs and orders", strategy.Combined(e.journal.Survived(), e.Base.Seed))
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case e.saveErr != nil:
		return e.saveErr
	case errors.Is(context.Cause(budget), errBudget):
		return nil // the error of a trial that was cut short can take many forms
	}
	return err
}

func (e *explorer) learn(ctx context.Context) (learn.Profile, error) {
	e.OnProgress("learning from clean runs", "")
	clean, baseline, err := run.Learn(ctx, e.Base, e.Inputs, e.Workers)
	if err != nil {
		return learn.Profile{}, err
	}
	var traces [][]trace.Event
	for _, done := range clean {
		traces = append(traces, done.Events)
	}
	profile := learn.From(e.Base, e.Inputs.Manifests(), traces)
	e.baseline = baseline
	e.summary.Dependencies = append(e.summary.Dependencies, profile.Describe()...)
	return profile, nil
}

// ownShare returns the candidates that this cluster can carry out and that are this shard's.
func (e *explorer) ownShare(all []strategy.Candidate) []strategy.Candidate {
	var own []strategy.Candidate
	for _, c := range all {
		p := c.Plan(e.Base)
		switch {
		case p.Validate() != nil || e.Inputs.CheckGaps(p) != nil:
		case c.Shard(e.Shards) == e.Shard:
			own = append(own, c)
		default:
			e.summary.Elsewhere = append(e.summary.Elsewhere, c.String())
		}
	}
	return own
}

// tryAll tries the candidates side by side, and then one by one those for which the machine was too busy.
func (e *explorer) tryAll(ctx context.Context, what string, candidates []strategy.Candidate) error {
	e.journal.Planned = append(e.journal.Planned, candidates...)
	err := e.tryOn(ctx, e.Workers, fmt.Sprintf("trying %d %s", len(candidates), what), candidates)
	if err != nil {
		return err
	}
	postponed := e.journal.Postponed(candidates)
	return e.tryOn(ctx, e.Workers[:1], fmt.Sprintf("trying %d of them again alone, as the machine was busy", len(postponed)), postponed)
}

func (e *explorer) tryOn(ctx context.Context, workers []*run.Worker, phase string, candidates []strategy.Candidate) error {
	queue := make(chan strategy.Candidate, len(candidates))
	for _, c := range candidates {
		queue <- c
	}
	close(queue)
	group, ctx := errgroup.WithContext(ctx)
	for _, worker := range workers {
		group.Go(func() error {
			for c := range queue {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				e.OnProgress(phase, fmt.Sprintf("%d left; %s", len(queue), c))
				err := e.try(ctx, worker, c)
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (e *explorer) job(c strategy.Candidate, purpose string) run.Job {
	return run.Job{Plan: c.Plan(e.Base), Inputs: e.Inputs, Purpose: purpose, Baseline: e.baseline, Explored: true, Hurried: purpose == "plans"}
}

func (e *explorer) try(ctx context.Context, worker *run.Worker, c strategy.Candidate) error {
	done, err := worker.Run(ctx, e.job(c, "plans"))
	if err != nil {
		return err
	}
	e.locked(func() { e.journal.Add(&Entry{Candidate: c, Trial: done.Trial, Path: done.Path, Excuses: done.Excuses}) })
	return e.followUp(ctx, worker)
}

func (e *explorer) locked(work func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	work()
}
