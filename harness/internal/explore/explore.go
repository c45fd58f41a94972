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
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/known"
	"github.com/tardy/tardy/harness/internal/session"
)

type explorer struct {
	*session.Session
	options Options
	// base is the scenario's plan with its names resolved. choseClock says that the user did not ask for its skipping clock.
	base       *plan.Plan
	choseClock bool
	inputs     *preflight.Inputs
	// shard counts from 1 to shards.
	shard, shards int64
	// known holds the findings that need neither confirming nor shrinking.
	known *known.Set
	// memory holds what earlier runs have tried, and is kept up to date in its file.
	memory     *Memory
	memoryFile string
	// phase is what the workers are at.
	phase string

	mutex   sync.Mutex
	journal Journal
	// clean and base grow with what confirming shows, and lessons counts how often they have.
	clean   run.Clean
	lessons int
	// lacks says why the cluster, as the clean runs found it, cannot carry out a plan.
	lacks   func(*plan.Plan) error
	summary result.Exploration
	// saveErr is kept apart, since the end of the budget excuses any other error.
	saveErr error
	// nextSummary is when the summary is worth writing again.
	nextSummary time.Time
	// saved holds what each trial's verdict file says, by its folder. Confirming a finding changes that.
	saved      map[string]string
	behaviours learn.Behaviours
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
	flaws := slices.Clone(e.memory.Flaws)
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
	for _, flaw := range e.memory.Flaws {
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
			problems = append(problems, e.saveWeaknesses(flaw, slices.Compact(others)))
		}
	}
	return errors.Join(problems...)
}

// file needs the mutex.
func (e *explorer) file(entry *Entry) {
	e.journal.Add(entry)
	for _, finding := range entry.Trial.Findings {
		from := e.known.From(finding, entry.Candidate.Faults)
		if from != "" {
			e.journal.Known = append(e.journal.Known, Sighting{finding.ID, entry.Trial.Under, from})
		}
	}
}

var errBudget = errors.New("the budget is spent")

func (e *explorer) explore(ctx context.Context) error {
	began := time.Now()
	profile, err := e.learn(ctx)
	if err != nil && ctx.Err() == nil && e.choseClock {
		first, _, _ := strings.Cut(strings.Replace(err.Error(), ":\n ", ":", 1), "\n")
		e.summary.Doubts = append(e.summary.Doubts, "it was explored on the real clock, since on the skipping one "+first+
			". That may be a race which needs no fault; if the programs cannot run on that clock, give --clock real")
		e.base = e.base.OnClock("")
		profile, err = e.learn(ctx)
	}
	if err != nil {
		return err
	}
	e.recall(profile)
	whole := cmp.Or(e.options.Budget, DefaultBudget)
	// However long learning takes, plans get half of the budget.
	budget, cancel := context.WithTimeoutCause(ctx, max(whole-time.Since(began), whole/2), errBudget)
	defer cancel()
	err = e.tryStages(budget, e.ownShare(strategy.Single(e.base, profile, e.options.Faults...)))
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
	suspects := e.memory.Combinations(singles)
	err := e.tryAll(ctx, "plans with one fault", append(singles, suspects...))
	if err != nil {
		return err
	}
	early := slices.DeleteFunc(slices.Clone(e.journal.Planned), func(c strategy.Candidate) bool { return len(c.Parts) == 0 })
	combined := slices.DeleteFunc(strategy.Combined(e.journal.Survived(), e.base.Seed), func(c strategy.Candidate) bool {
		return slices.ContainsFunc(early, c.HasSameParts)
	})
	return e.tryAll(ctx, "pairs and orders", combined)
}

func (e *explorer) learn(ctx context.Context) (learn.Profile, error) {
	const phase = "learning from clean runs"
	e.phase = "confirming what an earlier run found"
	e.Progress(phase, "")
	clean, err := e.Queue.Learn(ctx, run.Job{Plan: e.base, Inputs: e.inputs}, e.Doings(e.base, phase, ""))
	if err != nil {
		return learn.Profile{}, err
	}
	for _, done := range clean.Runs {
		e.behaviours.Add(done.Plan, done.Events)
	}
	e.base = clean.Apply(e.base)
	profile := learn.From(e.base, e.inputs.Manifests(), clean.Traces())
	e.clean = *clean
	e.clean.Runs = nil // their traces are not needed again
	e.lacks = (&run.Done{HostUnreachable: clean.Runs[0].HostUnreachable}).Lacks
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
	session.Tell(e.Session, e.options.OnWarning, note)
}

// recall takes over what an earlier run has confirmed, if the programs are still the same.
func (e *explorer) recall(profile learn.Profile) {
	if e.memory.Recognize(append(profile.Describe(), slices.Collect(maps.Values(e.inputs.Images.Digests()))...)) {
		e.Progress("the programs behave otherwise than in the last run, so its plans are due again, after the untried ones", "")
	}
	for _, flaw := range e.memory.Flaws {
		e.journal.Confirmed = append(e.journal.Confirmed, Sightings(flaw.IDs, flaw.Trial.Under)...)
	}
}

// ownShare returns the candidates that this cluster can carry out and that are this shard's.
func (e *explorer) ownShare(all []strategy.Candidate) []strategy.Candidate {
	var own []strategy.Candidate
	var impossible []string
	for _, c := range all {
		p := c.Plan(e.base)
		switch {
		case p.Validate() != nil || e.inputs.CheckGaps(p) != nil:
			impossible = append(impossible, c.String())
		case e.lacks(p) != nil:
			e.summary.Notes = append(e.summary.Notes, c.String()+" is left out, since the cluster's nodes cannot reach this machine")
		case c.Shard(e.shards) == e.shard:
			own = append(own, c)
		default:
			e.summary.Elsewhere = append(e.summary.Elsewhere, c.String())
		}
	}
	if len(impossible) > 0 {
		e.summary.Notes = append(e.summary.Notes, fmt.Sprintf("the %s cluster cannot carry out %s, such as %s", e.base.Cluster.Type, result.Counted(len(impossible), "plan"), impossible[0]))
	}
	return own
}
