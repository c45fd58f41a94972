package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
)

// Validate checks the scenarios and the files that they use, starting nothing, and returns their names.
func Validate(options Options) ([]string, error) {
	loaded, err := load.All(Loading(options))
	options.warn(loaded)
	var names []string
	for _, s := range loaded {
		names = append(names, s.Name)
	}
	return names, err
}

// Run runs each scenario with each seed.
func Run(ctx context.Context, options Options) (*result.Result, error) {
	loaded, err := load.All(Loading(options))
	if err != nil {
		return nil, err
	}
	jobs, err := schedule(loaded, options)
	if err != nil {
		return nil, err
	}
	s, err := Begin(ctx, "run", options, loaded, len(jobs), len(jobs))
	if err != nil {
		return nil, err
	}
	b := &batch{Session: s, jobs: jobs, sharesKnown: slices.ContainsFunc(loaded, func(l load.Loaded) bool { return options.seedsOf(l) > 1 })}
	return s.End(b.runAll(ctx))
}

// job is a trial that is still to be run.
type job struct {
	*run.Subject
	seed int64
	// again is the arguments that run it again.
	again func(*plan.Plan) []string
}

// batch is the jobs of a run or a replay, and their trials in the same order.
type batch struct {
	*Session
	jobs []job
	// sharesKnown says that a known failure need show in only one trial of its scenario.
	sharesKnown bool

	trials   []result.Trial
	finished atomic.Int64
	// paused says that a trial has been kept for a person to look at, which ends the run. There is only one worker then.
	paused bool
}

// runAll draws each plan only when a worker is free for it. The first error ends them all.
func (b *batch) runAll(ctx context.Context) error {
	if b.Queue.Size() > 1 {
		b.Progress(fmt.Sprintf("starting %d control planes", b.Queue.Size()), "")
	} else if b.Queue.Size() == 1 {
		b.Progress("starting the control plane", "")
	}
	b.trials = make([]result.Trial, len(b.jobs))
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(b.Queue.Size())
	for i := range b.jobs {
		group.Go(func() error { return b.runFirstTry(working, i) })
	}
	runErr := group.Wait()
	if runErr == nil {
		runErr = b.repeatStarved(ctx)
	}
	b.Result.Trials = b.judged()
	settleErr := b.settleKnown()
	return cmp.Or(context.Cause(ctx), runErr, settleErr)
}

// judged returns the trials that have a verdict.
func (b *batch) judged() []result.Trial {
	return slices.DeleteFunc(slices.Clone(b.trials), func(t result.Trial) bool { return t.Verdict == "" })
}

func (b *batch) runFirstTry(ctx context.Context, i int) (err error) {
	if ctx.Err() != nil || b.paused {
		return nil //nolint:nilerr // whatever ended the context is reported
	}
	b.trials[i], err = b.runJob(ctx, b.jobs[i], i == len(b.jobs)-1)
	if err == nil && b.mayRepeat(b.trials[i]) {
		return nil
	}
	return cmp.Or(err, b.finish(b.trials[i]))
}

// mayRepeat reports whether the run's other trials may be what kept this one from its verdict.
func (b *batch) mayRepeat(t result.Trial) bool { return t.Starved && b.Queue.Size() > 1 }

// repeatStarved runs those trials again, one at a time. A finding is never given up for a second try that has none.
func (b *batch) repeatStarved(ctx context.Context) error {
	for i, first := range b.trials {
		if !b.mayRepeat(first) || ctx.Err() != nil {
			continue
		}
		second, err := b.runJob(ctx, b.jobs[i], true)
		if second.Verdict != "" && (len(second.Findings) > 0 || len(first.Findings) == 0) {
			second.Notes = append(second.Notes, "it was run again alone, since the machine was too busy for its first try, which is in "+first.Dir)
			b.trials[i] = second
		}
		err = cmp.Or(err, b.finish(b.trials[i]))
		if err != nil {
			return err
		}
	}
	return nil
}

// finish saves and announces a trial, unless it was cut short.
func (b *batch) finish(t result.Trial) error {
	if t.Verdict == "" {
		return nil
	}
	b.finished.Add(1)
	err := b.Save(t)
	if !b.paused && (!b.sharesKnown || !t.AwaitsOthers()) {
		b.announce(t)
	}
	return err
}

func (b *batch) runJob(ctx context.Context, j job, isLast bool) (result.Trial, error) {
	next, err := j.Job(ctx, b.Queue, j.seed, b.cleanWatcher(j))
	if err != nil {
		return result.Trial{}, err
	}
	next.Last = isLast
	done, err := b.Queue.Watch(ctx, next, b.watcher(j, next.Plan))
	if err != nil && ctx.Err() != nil {
		return result.Trial{}, nil //nolint:nilerr // cut short by an interrupt or by another worker's error, so it has no verdict
	}
	if err == nil && !b.options.inspects() {
		j.Compare(ctx, b.Queue, done, b.Doings(j.Sample, b.phase(), fmt.Sprintf("%s without its faults, to compare: ", j.Name)))
	}
	done.Again = b.Lines.command(done.Plan, j.again(done.Plan)...)
	return done.Trial, err
}

func (b *batch) announce(t result.Trial) { Tell(b.Session, b.options.OnTrial, t) }

// settleKnown gives their verdicts to the trials that lacked a known failure, now that all seeds have run.
func (b *batch) settleKnown() error {
	if !b.sharesKnown {
		return nil
	}
	before := slices.Clone(b.Result.Trials)
	result.SettleKnown(b.Result.Trials)
	for i, t := range b.Result.Trials {
		if !before[i].AwaitsOthers() {
			continue
		}
		b.announce(t)
		err := b.Save(t)
		if err != nil {
			return err
		}
	}
	return nil
}
