// Package explore finds races with no fault written. Its stages are learn, choose (the package strategy), run, confirm
// and shrink. Each hands the next plain data: a profile, candidates, a journal, and flaws.
package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/known"
)

// Options say what to explore, and with what.
type Options struct {
	// Base has its names resolved. Its faults are left out.
	Base *plan.Plan
	// SkipsByDefault says that the user did not ask for its skipping clock.
	SkipsByDefault bool
	Inputs         *preflight.Inputs
	Workers        []*run.Worker
	// Shard counts from 1 to Shards.
	Shard, Shards int64
	Budget        time.Duration
	// OnProgress is told how far it is.
	OnProgress func(phase, detail string)
	// SaveFlaw is given each flaw's smallest trial, the ids that it stands for, and the clocks on which it came back.
	SaveFlaw func(smallest *run.Done, ids, confirmedOn []string) (result.Flaw, error)
	// OnFlaw is told of each flaw once that has been saved.
	OnFlaw func(result.Flaw)
	// Known holds the findings that need neither confirming nor shrinking.
	Known *known.Set
	// Memory holds what earlier runs have tried, and is kept up to date.
	Memory *Memory
	// Again returns the command that replays the trial in a folder.
	Again func(path string) string
	// Save is called after each step, with all that there is so far.
	Save func([]result.Trial, result.Exploration) error
}

type explorer struct {
	Options
	baseline *endstate.Baseline
	// phase is what the workers are at.
	phase string

	mutex   sync.Mutex
	journal Journal
	summary result.Exploration
	// saveErr is kept apart, since the end of the budget excuses any other error.
	saveErr error
}

// Run explores until nothing is left to try, or the budget is spent. It returns the trials of the plans and a summary,
// even with an error.
func Run(ctx context.Context, options Options) ([]result.Trial, result.Exploration, error) {
	e := &explorer{Options: options, summary: result.Exploration{Dependencies: []string{}}}
	e.journal.Known = map[string]string{}
	for _, flaw := range e.Memory.Flaws {
		e.journal.Confirmed = append(e.journal.Confirmed, flaw.IDs...)
	}
	err := e.explore(ctx)
	return e.journal.Trials(), e.soFar(), err
}

func (e *explorer) soFar() result.Exploration {
	summary := e.summary
	summary.Notes = slices.Clip(summary.Notes)
	summary.Flaws = append([]result.Flaw{}, e.Memory.Flaws...)
	e.journal.Summarize(&summary)
	for i, flaw := range summary.Flaws {
		summary.Flaws[i].Plans = e.journal.Showing(flaw.IDs)
	}
	return summary
}

// save needs the mutex.
func (e *explorer) save() error {
	err := e.Save(e.journal.Trials(), e.soFar())
	e.saveErr = cmp.Or(e.saveErr, err)
	return err
}

// file needs the mutex.
func (e *explorer) file(entry *Entry) {
	e.journal.Add(entry)
	for _, finding := range entry.Trial.Findings {
		e.journal.Known[finding.ID] = cmp.Or(e.journal.Known[finding.ID], e.Known.From(finding, entry.Candidate.Faults))
	}
}

var errBudget = errors.New("the budget is spent")

func (e *explorer) explore(ctx context.Context) error {
	began := time.Now()
	profile, err := e.learn(ctx)
	if err != nil && ctx.Err() == nil && e.SkipsByDefault {
		first, _, _ := strings.Cut(strings.Replace(err.Error(), ":\n ", ":", 1), "\n")
		e.summary.Notes = append(e.summary.Notes, "it was explored on the real clock, since on the skipping one "+first)
		e.Base = e.Base.OnClock("")
		profile, err = e.learn(ctx)
	}
	if err != nil {
		return err
	}
	// However long learning takes, plans get half of the budget.
	budget, cancel := context.WithTimeoutCause(ctx, max(e.Budget-time.Since(began), e.Budget/2), errBudget)
	defer cancel()
	err = e.tryStages(budget, e.ownShare(strategy.Single(e.Base, profile)))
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

func (e *explorer) tryStages(ctx context.Context, singles []strategy.Candidate) error {
	suspects := e.Memory.Combinations(singles)
	err := e.tryAll(ctx, "plans with one fault", append(singles, suspects...))
	if err != nil {
		return err
	}
	survived := slices.DeleteFunc(e.journal.Survived(), func(c strategy.Candidate) bool { return len(c.Parts) > 0 })
	combined := slices.DeleteFunc(strategy.Combined(survived, e.Base.Seed), func(c strategy.Candidate) bool {
		return slices.ContainsFunc(suspects, func(suspect strategy.Candidate) bool {
			return slices.Equal(suspect.Parts, c.Parts) && suspect.Kind == c.Kind
		})
	})
	return e.tryAll(ctx, "pairs and orders", combined)
}

func (e *explorer) learn(ctx context.Context) (learn.Profile, error) {
	const phase = "learning from clean runs"
	e.phase = "confirming what an earlier run found"
	e.OnProgress(phase, "")
	onEvent := func(event trace.Event) {
		doing := timeline.Doing(e.Base, event)
		if doing != "" {
			e.OnProgress(phase, doing)
		}
	}
	clean, baseline, err := run.Learn(ctx, run.Job{Plan: e.Base, Inputs: e.Inputs, OnEvent: onEvent}, e.Workers)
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
		case e.Workers[0].Lacks(p) != nil:
			e.summary.Notes = append(e.summary.Notes, c.String()+" is left out, since the cluster's nodes cannot reach this machine")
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
	tried, left := e.Memory.Split(candidates)
	e.summary.Resumed += len(tried)
	for _, entry := range tried {
		entry.Path = e.Workers[0].Out.Path(entry.Trial.Dir)
		e.file(entry)
	}
	err := e.followUp(ctx, e.Workers[0])
	if err != nil {
		return err
	}
	phase := fmt.Sprintf("trying %d %s", len(left), what)
	if len(tried) > 0 {
		phase += fmt.Sprintf(", after the %d that an earlier run tried", len(tried))
	}
	err = e.tryOn(ctx, e.Workers, phase, left)
	if err != nil {
		return err
	}
	postponed := e.journal.Postponed(candidates)
	return e.tryOn(ctx, e.Workers[:1], fmt.Sprintf("trying %d of them again alone, as the machine was busy", len(postponed)), postponed)
}

func (e *explorer) tryOn(ctx context.Context, workers []*run.Worker, phase string, candidates []strategy.Candidate) error {
	e.phase = phase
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
	var err error
	e.locked(func() {
		e.Memory.Begin(c.String(), time.Now().UTC())
		err = e.save()
	})
	if err != nil {
		return err
	}
	done, err := worker.Run(ctx, e.job(c, "plans"))
	if err != nil {
		return err
	}
	done.Again = e.Again(done.Path)
	entry := &Entry{Candidate: c, Trial: done.Trial, Path: done.Path, Excuses: done.Excuses}
	e.locked(func() {
		e.file(entry)
		e.Memory.Remember(entry)
		err = e.save()
	})
	if err != nil {
		return err
	}
	return e.followUp(ctx, worker)
}

func (e *explorer) locked(work func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	work()
}
