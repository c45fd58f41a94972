package explore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/run"
)

// tryAll tries the candidates side by side, and then one by one those for which the machine was too busy.
func (e *explorer) tryAll(ctx context.Context, what string, candidates []strategy.Candidate) error {
	e.journal.Planned = append(e.journal.Planned, candidates...)
	tried, left := e.memory.Split(candidates)
	e.summary.Resumed += len(tried)
	for _, entry := range tried {
		entry.Path = e.Queue.Out.Path(entry.Trial.Dir)
		e.file(entry)
	}
	err := e.followUp(ctx)
	if err != nil {
		return err
	}
	phase := fmt.Sprintf("trying %d %s", len(left), what)
	if len(tried) > 0 {
		phase += fmt.Sprintf(", after the %d that an earlier run tried", len(tried))
	}
	err = e.tryOn(ctx, e.Queue.Size(), phase, left)
	if err != nil {
		return err
	}
	postponed := e.journal.Postponed(candidates)
	return e.tryOn(ctx, 1, fmt.Sprintf("trying %d of them again alone, as the machine was busy", len(postponed)), postponed)
}

// agenda holds the plans of one stage. Those that have never run are in the queue, and the others keep their order.
type agenda struct {
	first, last []strategy.Candidate
	queue       *strategy.Queue
}

func (e *explorer) newAgenda(candidates []strategy.Candidate) *agenda {
	isFresh := func(c strategy.Candidate) bool { return len(c.Parts) == 0 && e.memory.IsUntried(c) }
	from := slices.IndexFunc(candidates, isFresh)
	if from < 0 {
		from = len(candidates)
	}
	fresh := slices.DeleteFunc(slices.Clone(candidates[from:]), func(c strategy.Candidate) bool { return !isFresh(c) })
	isNew := func(pair strategy.Candidate) bool {
		return e.memory.IsUntried(pair) && !slices.ContainsFunc(e.journal.Planned, pair.HasSameParts)
	}
	return &agenda{first: candidates[:from], queue: strategy.NewQueue(fresh, isNew), last: slices.DeleteFunc(slices.Clone(candidates[from:]), isFresh)}
}

// next returns the plan to try and how many are left after it, or nil.
func (e *explorer) next(a *agenda) (*strategy.Candidate, int) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	var c strategy.Candidate
	switch {
	case len(a.first) > 0:
		c = a.first[0]
		a.first = a.first[1:]
	case a.queue.Len() > 0:
		c, _ = a.queue.Next()
		if len(c.Parts) > 0 {
			e.journal.Planned = append(e.journal.Planned, c)
		}
	case len(a.last) > 0:
		c = a.last[0]
		a.last = a.last[1:]
	default:
		return nil, 0
	}
	e.memory.Begin(c.String(), time.Now().UTC())
	return &c, len(a.first) + a.queue.Len() + len(a.last)
}

func (e *explorer) tryOn(ctx context.Context, atOnce int, phase string, candidates []strategy.Candidate) error {
	e.phase = phase
	a := e.newAgenda(candidates)
	group, ctx := errgroup.WithContext(ctx)
	for range atOnce {
		group.Go(func() error {
			for ctx.Err() == nil {
				c, left := e.next(a)
				if c == nil {
					return nil
				}
				e.Progress(phase, fmt.Sprintf("%d left; %s", left, c))
				err := e.try(ctx, a, *c)
				if err != nil {
					return err
				}
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}

// job returns a trial of the candidate, which is followed for as long as it takes to tell slow from broken.
func (e *explorer) job(c strategy.Candidate, purpose string) run.Job {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	job := run.Job{Plan: c.Plan(e.base), Inputs: e.inputs, Purpose: purpose, Explored: true, Strict: e.options.Strict, Usual: e.clean.Usual}
	if job.Plan.Judges["same-end"] {
		job.Baseline = e.clean.Baseline
	}
	if job.Plan.RecoverWithin == 0 {
		job.FollowFor = plan.OnlySlow
	}
	return job
}

func (e *explorer) try(ctx context.Context, a *agenda, c strategy.Candidate) error {
	done, entry, err := e.runPlan(ctx, c)
	if err != nil {
		return err
	}
	e.locked(func() { a.queue.Ended(c, e.behaviours.Add(done.Plan, done.Events), entry.survived()) })
	return e.followUp(ctx)
}

// runPlan files the trial, in place of any earlier one of the candidate.
func (e *explorer) runPlan(ctx context.Context, c strategy.Candidate) (*run.Done, *Entry, error) {
	entry := &Entry{Candidate: c}
	e.locked(func() { entry.lessons = e.lessons })
	done, err := e.Queue.Run(ctx, e.job(c, "plans"))
	if err != nil {
		return nil, nil, err
	}
	done.Again = e.Lines.Replay(done.Plan, done.Path)
	entry.Trial, entry.Path, entry.Excuses = done.Trial, done.Path, done.Excuses
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.file(entry)
	e.memory.Remember(entry)
	return done, entry, e.saveSoon()
}

func (e *explorer) locked(work func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	work()
}
