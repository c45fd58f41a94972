// Package explore finds races with no fault written. Its stages are learn, choose (the package strategy), run, confirm
// and shrink. Each hands the next plain data: a profile, candidates, a journal, and flaws.
package explore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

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
	Kinds         strategy.Kinds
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
	// SaveTrials is called after each step, with all that there are so far. SaveSummary follows it as often as is cheap.
	SaveTrials  func([]result.Trial) error
	SaveSummary func(trials int, summary result.Exploration) error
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
	// nextSummary is when the summary is worth writing again.
	nextSummary time.Time
	behaviours  learn.Behaviours
}

// Run explores until nothing is left to try, or the budget is spent. It returns the trials of the plans and a summary,
// even with an error.
func Run(ctx context.Context, options Options) ([]result.Trial, result.Exploration, error) {
	e := &explorer{Options: options, summary: result.Exploration{Dependencies: []string{}}, behaviours: learn.Behaviours{}}
	e.journal.Known = map[string]string{}
	for _, flaw := range e.Memory.Flaws {
		e.journal.Confirmed = append(e.journal.Confirmed, flaw.IDs...)
	}
	err := e.explore(ctx)
	if len(e.journal.Planned) > 0 {
		err = cmp.Or(err, e.save())
	}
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
	e.nextSummary = time.Time{}
	return e.saveSoon()
}

// summaryShare keeps the summary, which grows with each plan, from taking more than one part in that many of the time.
const summaryShare = 100

// saveSoon saves the trials, and the summary if that is due. It needs the mutex.
func (e *explorer) saveSoon() error {
	trials := e.journal.Trials()
	err := e.SaveTrials(trials)
	began := time.Now()
	if err == nil && began.After(e.nextSummary) {
		err = e.SaveSummary(len(trials), e.soFar())
		e.nextSummary = began.Add(summaryShare * time.Since(began))
	}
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
	err = e.tryStages(budget, e.ownShare(strategy.Single(e.Base, profile, e.Kinds...)))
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
	early := slices.DeleteFunc(slices.Clone(e.journal.Planned), func(c strategy.Candidate) bool { return len(c.Parts) == 0 })
	combined := slices.DeleteFunc(strategy.Combined(e.journal.Survived(), e.Base.Seed), func(c strategy.Candidate) bool {
		return slices.ContainsFunc(early, c.HasSameParts)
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
		e.behaviours.Add(done.Plan, done.Events)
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
