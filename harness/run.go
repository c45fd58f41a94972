package harness

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
)

// job is a trial that is still to be run.
type job struct {
	*run.Subject
	seed int64
	// again is the arguments that run it again.
	again func(*plan.Plan) []string
}

// runAll shares the jobs out among the workers. The first error ends them all.
func (s *session) runAll(ctx context.Context, jobs []job) error {
	s.addWorkers(len(jobs))
	if len(s.workers) > 1 {
		s.progress(fmt.Sprintf("starting %d control planes", len(s.workers)), "")
	} else if len(s.workers) == 1 {
		s.progress("starting the control plane", "")
	}
	for _, j := range jobs {
		j.OnCleanEvent = s.followClean
	}
	q := &queue{jobs: jobs, trials: make([]Trial, len(jobs))}
	group, working := errgroup.WithContext(ctx)
	for _, worker := range s.workers {
		group.Go(func() error { return s.work(working, worker, q) })
	}
	runErr := group.Wait()
	if runErr == nil {
		runErr = s.repeatStarved(ctx, q)
	}
	s.result.Trials = q.judged()
	settleErr := s.settleKnown()
	return cmp.Or(context.Cause(ctx), runErr, settleErr)
}

// queue is the jobs of a run, and their trials in the same order.
type queue struct {
	jobs            []job
	trials          []Trial
	taken, finished atomic.Int64
	// paused says that a trial has been kept for a person to look at, which ends the run. There is only one worker then.
	paused bool
}

// judged returns the trials that have a verdict.
func (q *queue) judged() []Trial {
	return slices.DeleteFunc(slices.Clone(q.trials), func(t Trial) bool { return t.Verdict == "" })
}

func (s *session) work(ctx context.Context, worker *run.Worker, q *queue) error {
	for ctx.Err() == nil && !q.paused {
		i := int(q.taken.Add(1)) - 1
		if i >= len(q.jobs) {
			break
		}
		t, runErr := s.runJob(ctx, worker, q, q.jobs[i])
		q.trials[i] = t
		if runErr == nil && s.mayRepeat(t) {
			continue
		}
		finishErr := s.finish(q, t)
		if runErr != nil || finishErr != nil {
			return cmp.Or(runErr, finishErr)
		}
	}
	return nil
}

// mayRepeat reports whether the run's other trials may be what kept this one from its verdict.
func (s *session) mayRepeat(t Trial) bool { return t.Starved && len(s.workers) > 1 }

// repeatStarved runs those trials again, one at a time. A finding is never given up for a second try that has none.
func (s *session) repeatStarved(ctx context.Context, q *queue) error {
	for i, first := range q.trials {
		if !s.mayRepeat(first) || ctx.Err() != nil {
			continue
		}
		second, runErr := s.runJob(ctx, s.workers[0], q, q.jobs[i])
		if second.Verdict != "" && (len(second.Findings) > 0 || len(first.Findings) == 0) {
			second.Notes = append(second.Notes, "it was run again alone, since the machine was too busy for its first try, which is in "+first.Dir)
			q.trials[i] = second
		}
		finishErr := s.finish(q, q.trials[i])
		if runErr != nil || finishErr != nil {
			return cmp.Or(runErr, finishErr)
		}
	}
	return nil
}

// finish saves and announces a trial, unless it was cut short.
func (s *session) finish(q *queue, t Trial) error {
	if t.Verdict == "" {
		return nil
	}
	q.finished.Add(1)
	err := s.save(t)
	if !q.paused && (!s.sharesKnown || !t.AwaitsOthers()) {
		s.announce(t)
	}
	return err
}

func (s *session) runJob(ctx context.Context, worker *run.Worker, q *queue, j job) (Trial, error) {
	next, err := j.Job(ctx, worker, j.seed)
	if err != nil {
		return Trial{}, err
	}
	next.Last = int(q.taken.Load()) >= len(q.jobs)
	next.OnEvent = func(event trace.Event) { s.follow(next.Plan, event, q.finished.Load()) }
	s.addInspection(&next, q, j)
	done, runErr := worker.Run(ctx, next)
	if runErr != nil && ctx.Err() != nil {
		return Trial{}, nil //nolint:nilerr // cut short by an interrupt or by another worker's error, so it has no verdict
	}
	done.Again = s.commandFor(done.Plan, j.again(done.Plan)...)
	return done.Trial, runErr
}

func (s *session) save(t Trial) error {
	if t.Dir == "" {
		return nil
	}
	return s.Out.SaveTrial(s.result.Run, s.result.Planned, t)
}

func (s *session) announce(t Trial) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.options.OnTrial != nil {
		s.options.OnTrial(t)
	}
}

// settleKnown gives their verdicts to the trials that lacked a known failure, now that all seeds have run.
func (s *session) settleKnown() error {
	if !s.sharesKnown {
		return nil
	}
	before := slices.Clone(s.result.Trials)
	result.SettleKnown(s.result.Trials)
	for i, t := range s.result.Trials {
		if !before[i].AwaitsOthers() {
			continue
		}
		s.announce(t)
		err := s.save(t)
		if err != nil {
			return err
		}
	}
	return nil
}
