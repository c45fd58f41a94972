// Package explore finds races with no fault written. Its stages are learn, choose (the package strategy), run, confirm
// and shrink. Each hands the next plain data: a profile, candidates, a journal, and flaws.
package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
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
	OnWarning  func(string)
	// Strict makes findings of warnings.
	Strict bool
	// SaveFlaw writes a flaw's scenario, and AddWeaknesses says in that under what else its findings show.
	SaveFlaw      func(Found) (result.Flaw, error)
	AddWeaknesses func(flaw result.Flaw, weaknesses []string) error
	// OnFlaw is told of each flaw once that has been saved, and whether it is only another way in which an earlier one shows.
	OnFlaw func(flaw result.Flaw, isRepeat bool)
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
	// phase is what the workers are at.
	phase string

	mutex   sync.Mutex
	journal Journal
	// clean and Base grow with what confirming shows, and lessons counts how often they have.
	clean   run.Clean
	lessons int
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
	e := &explorer{Options: options, behaviours: learn.Behaviours{}}
	e.summary = result.Exploration{Dependencies: []string{}, Coverage: []result.Coverage{}, Flaws: []result.Flaw{}, Untried: []string{}}
	err := e.explore(ctx)
	if len(e.journal.Planned) > 0 {
		err = cmp.Or(err, e.addWeaknesses(), e.save())
	}
	return e.journal.Trials(), e.soFar(), err
}

func (e *explorer) soFar() result.Exploration {
	summary := e.summary
	summary.Notes = slices.Clip(summary.Notes)
	summary.Doubts = slices.Clip(summary.Doubts)
	if e.clean.Baseline == nil {
		return summary
	}
	summary.LeftOut = e.clean.Baseline.LeftOut()
	e.journal.Summarize(&summary)
	flaws := slices.Clone(e.Memory.Flaws)
	for i, flaw := range flaws {
		flaws[i].Plans = plansOf(e.journal.Showing(Sightings(flaw.IDs, flaw.Trial.Under)))
	}
	summary.Flaws = result.Together(flaws)
	return summary
}

// addWeaknesses lets each flaw's scenario stand for the other dependencies in which the flaw has shown too, so that it
// makes all of those known.
func (e *explorer) addWeaknesses() error {
	var problems []error
	for _, flaw := range e.Memory.Flaws {
		var others []string
		for _, entry := range e.journal.Showing(Sightings(flaw.IDs, flaw.Trial.Under)) {
			isNew := func(f result.Finding) bool {
				return slices.Contains(flaw.IDs, f.ID) && !known.Covers(flaw.Trial.Under, f, entry.Trial.Under)
			}
			if len(entry.Trial.Under) == 1 && slices.ContainsFunc(entry.Trial.Findings, isNew) {
				others = append(others, entry.Trial.Under[0])
			}
		}
		slices.Sort(others)
		if len(others) > 0 {
			problems = append(problems, e.AddWeaknesses(flaw, slices.Compact(others)))
		}
	}
	return errors.Join(problems...)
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
		from := e.Known.From(finding, entry.Candidate.Faults)
		if from != "" {
			e.journal.Known = append(e.journal.Known, Sighting{finding.ID, entry.Trial.Under, from})
		}
	}
}

var errBudget = errors.New("the budget is spent")

func (e *explorer) explore(ctx context.Context) error {
	began := time.Now()
	profile, err := e.learn(ctx)
	if err != nil && ctx.Err() == nil && e.SkipsByDefault {
		first, _, _ := strings.Cut(strings.Replace(err.Error(), ":\n ", ":", 1), "\n")
		e.summary.Doubts = append(e.summary.Doubts, "it was explored on the real clock, since on the skipping one "+first+
			". That may be a race which needs no fault; if the programs cannot run on that clock, give --clock real")
		e.Base = e.Base.OnClock("")
		profile, err = e.learn(ctx)
	}
	if err != nil {
		return err
	}
	e.recall(profile)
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
	clean, err := run.Learn(ctx, run.Job{Plan: e.Base, Inputs: e.Inputs, OnEvent: onEvent}, e.Workers)
	if err != nil {
		return learn.Profile{}, err
	}
	for _, done := range clean.Runs {
		e.behaviours.Add(done.Plan, done.Events)
	}
	e.Base = clean.Apply(e.Base)
	profile := learn.From(e.Base, e.Inputs.Manifests(), clean.Traces())
	e.clean = *clean
	e.clean.Runs = nil // their traces are not needed again
	e.summary.Dependencies = append(e.summary.Dependencies, profile.Describe()...)
	if clean.Restless {
		e.warn("the programs never come to rest, so whatever they change after their first pause is not compared")
	}
	if profile.HasSample && !profile.Worked {
		e.warn("no operator stored anything once the steps had begun, so no fault reaches any work on what those apply; check that the operator watches that namespace, and needs nothing else")
	}
	return profile, nil
}

// warn says at once, and again in the summary, why the exploration will show less than the user may think.
func (e *explorer) warn(note string) {
	e.summary.Notes = append(e.summary.Notes, note)
	e.OnWarning(note)
}

// recall takes over what an earlier run has confirmed, if the programs are still the same.
func (e *explorer) recall(profile learn.Profile) {
	if e.Memory.Recognize(append(profile.Describe(), slices.Collect(maps.Values(e.Inputs.Images.Digests()))...)) {
		e.OnProgress("the programs behave otherwise than in the last run, so its plans are due again, after the untried ones", "")
	}
	for _, flaw := range e.Memory.Flaws {
		e.journal.Confirmed = append(e.journal.Confirmed, Sightings(flaw.IDs, flaw.Trial.Under)...)
	}
}

// ownShare returns the candidates that this cluster can carry out and that are this shard's.
func (e *explorer) ownShare(all []strategy.Candidate) []strategy.Candidate {
	var own []strategy.Candidate
	var impossible []string
	for _, c := range all {
		p := c.Plan(e.Base)
		switch {
		case p.Validate() != nil || e.Inputs.CheckGaps(p) != nil:
			impossible = append(impossible, c.String())
		case e.Workers[0].Lacks(p) != nil:
			e.summary.Notes = append(e.summary.Notes, c.String()+" is left out, since the cluster's nodes cannot reach this machine")
		case c.Shard(e.Shards) == e.Shard:
			own = append(own, c)
		default:
			e.summary.Elsewhere = append(e.summary.Elsewhere, c.String())
		}
	}
	if len(impossible) > 0 {
		e.summary.Notes = append(e.summary.Notes, fmt.Sprintf("the %s cluster cannot carry out %s, such as %s", e.Base.Cluster.Type, result.Counted(len(impossible), "plan"), impossible[0]))
	}
	return own
}
