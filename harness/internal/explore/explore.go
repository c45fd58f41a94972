// Package explore finds races with no fault written: it learns from clean runs what the programs depend on, makes each
// of those things go wrong, and shrinks what fails.
package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sync/errgroup"

	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run"
)

// Flaw is the trials that failed for one cause.
type Flaw struct {
	// Smallest is the trial with the least that still shows it.
	Smallest *run.Done
	// Plans describes the faults of each trial in which it showed.
	Plans []string

	cause judge.Cause
	// unconfirmed holds the trials that showed it and have not been run again.
	unconfirmed []attempt
	confirmed   bool
}

type attempt struct {
	job  run.Job
	done *run.Done
}

// Explorer is one exploration.
type Explorer struct {
	// Base has its names resolved. Its faults are left out.
	Base    *plan.Plan
	Inputs  *preflight.Inputs
	Workers []*run.Worker
	// Mine says whether the plan of that rank, among all by their descriptions, is this shard's.
	Mine func(rank int) bool
	// OnProgress is told how far it is, and OnFlaw of each flaw once that is confirmed and shrunk.
	OnProgress func(phase, detail string)
	OnFlaw     func(*Flaw) error

	baseline *endstate.Baseline
	mutex    sync.Mutex
	summary  result.Exploration
	flaws    []*Flaw
	tried    []outcome
	planned  []candidate
	saveErr  error
}

// outcome is a plan that has been tried.
type outcome struct {
	candidate
	result.Trial
	excused bool
}

// Run explores until nothing is left to try, or the budget is spent. However long learning takes, plans get half of it.
func (e *Explorer) Run(ctx context.Context, allowed time.Duration) error {
	began := time.Now()
	e.OnProgress("learning from clean runs", "")
	clean, baseline, err := run.Learn(ctx, e.Base, e.Inputs, e.Workers)
	if err != nil {
		return err
	}
	budget, cancel := context.WithTimeoutCause(ctx, max(allowed-time.Since(began), allowed/2), errBudget)
	defer cancel()
	learned := study(e.Base, e.Inputs.Manifests(), clean)
	e.baseline, e.summary.Dependencies = baseline, learned.describe()
	err = e.tryAll(budget, "plans with one fault", e.share(learned.candidates()))
	var survived []candidate
	for _, o := range e.tried {
		if o.Verdict == result.Pass && !o.excused {
			survived = append(survived, o.candidate)
		}
	}
	if err == nil {
		err = e.tryAll(budget, "pairs and orders", combine(survived, e.Base.Seed))
	}
	return cmp.Or(context.Cause(ctx), e.saveErr, unlessSpent(budget, err))
}

var errBudget = errors.New("the budget is spent")

// unlessSpent drops the error of a trial that the budget cut short, which can take many forms.
func unlessSpent(budget context.Context, err error) error {
	if errors.Is(context.Cause(budget), errBudget) {
		return nil
	}
	return err
}

// share returns the candidates that this cluster can carry out and that are this shard's.
func (e *Explorer) share(all []candidate) []candidate {
	all = slices.DeleteFunc(all, func(c candidate) bool {
		p := c.plan(e.Base)
		return p.Validate() != nil || e.Inputs.CheckGaps(p) != nil
	})
	ranked := slices.SortedFunc(slices.Values(all), func(a, b candidate) int { return cmp.Or(a.wave-b.wave, cmp.Compare(a.String(), b.String())) })
	for rank, c := range ranked {
		if !e.Mine(rank) {
			e.summary.Elsewhere = append(e.summary.Elsewhere, c.String())
		}
	}
	return slices.DeleteFunc(all, func(c candidate) bool { return slices.Contains(e.summary.Elsewhere, c.String()) })
}

func (e *Explorer) tryAll(ctx context.Context, what string, candidates []candidate) error {
	e.planned = append(e.planned, candidates...)
	queue := make(chan candidate, len(candidates))
	for _, c := range candidates {
		queue <- c
	}
	close(queue)
	phase := fmt.Sprintf("trying %d %s", len(candidates), what)
	group, ctx := errgroup.WithContext(ctx)
	for _, worker := range e.Workers {
		group.Go(func() error {
			for c := range queue {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				e.OnProgress(phase, fmt.Sprintf("%d left; %s", len(queue), c))
				if err := e.try(ctx, worker, c); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (e *Explorer) try(ctx context.Context, worker *run.Worker, c candidate) error {
	job := run.Job{Plan: c.plan(e.Base), Inputs: e.Inputs, Purpose: "plans", Baseline: e.baseline, Explored: true}
	done, err := worker.Run(ctx, job)
	if err != nil {
		return err
	}
	flaw := e.file(c, attempt{job, done})
	if flaw == nil {
		return nil
	}
	next := attempt{job, done}
	for !flaw.confirmed && next.done != nil {
		if next, err = e.confirm(ctx, worker, next, flaw); err != nil {
			return err
		}
	}
	if !flaw.confirmed {
		return nil
	}
	smallest, err := Shrink(ctx, worker, next.job, next.done)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if flaw.Smallest = smallest; err != nil {
		e.summary.Notes = append(e.summary.Notes, fmt.Sprintf("%s may not be at its smallest, as shrinking was cut short: tardy shrink %s", c, shellescape.Quote(smallest.Path)))
	}
	e.saveErr = cmp.Or(e.saveErr, e.OnFlaw(flaw))
	return err
}

// file notes the trial, and returns its flaw if that is new.
func (e *Explorer) file(c candidate, a attempt) *Flaw {
	done := a.done
	e.mutex.Lock()
	defer e.mutex.Unlock()
	done.Faults = c.String()
	e.tried = append(e.tried, outcome{c, done.Trial, len(done.Excuses) > 0})
	for _, note := range done.Excuses {
		e.summary.Notes = append(e.summary.Notes, fmt.Sprintf("%s: %s", c, note))
	}
	if done.Verdict != result.Fail {
		return nil
	}
	cause := causeOf(done.Findings)
	for _, flaw := range e.flaws {
		if flaw.cause.Same(cause) {
			if flaw.Plans = append(flaw.Plans, c.String()); !flaw.confirmed {
				flaw.unconfirmed = append(flaw.unconfirmed, a)
			}
			return nil
		}
	}
	e.flaws = append(e.flaws, &Flaw{Smallest: done, Plans: []string{c.String()}, cause: cause})
	return e.flaws[len(e.flaws)-1]
}

// confirm runs the plan again on a new control plane, after a clean run there that shows the faults are to blame.
// It returns the same attempt if that confirms the flaw, and otherwise the next one to try, if there is one.
func (e *Explorer) confirm(ctx context.Context, worker *run.Worker, a attempt, flaw *Flaw) (attempt, error) {
	stopErr, job := worker.Stop(), a.job
	job.Purpose = "confirm"
	clean := job
	clean.Plan = job.Plan.Derive((*plan.Plan).WithoutFaults)
	without, cleanErr := worker.Run(ctx, clean)
	again, err := worker.Run(ctx, job)
	if err = cmp.Or(stopErr, cleanErr, err); err != nil {
		return a, err
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	why := "it did not come back on a new control plane"
	if without.Verdict != result.Pass {
		why = "the programs also fail without the fault now and then (see " + without.Path + ")"
	} else if flaw.confirmed = flaw.cause.Same(causeOf(again.Findings)); flaw.confirmed {
		flaw.unconfirmed = nil
		return a, nil
	}
	e.summary.Notes = append(e.summary.Notes, fmt.Sprintf("%s failed (see %s), and is not reported because %s", a.done.Faults, a.done.Path, why))
	if len(flaw.unconfirmed) == 0 {
		e.flaws = slices.DeleteFunc(e.flaws, func(other *Flaw) bool { return other == flaw })
		return attempt{}, nil
	}
	next := flaw.unconfirmed[0]
	flaw.unconfirmed, flaw.Plans, flaw.Smallest = flaw.unconfirmed[1:], flaw.Plans[1:], next.done
	return next, nil
}

func causeOf(findings []result.Finding) judge.Cause { return judge.CauseOf(judge.Nameless(findings)) }
