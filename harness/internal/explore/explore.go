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
	"github.com/tardy/tardy/harness/internal/explore/like"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/judge/departure"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/known"
	"github.com/tardy/tardy/harness/internal/session"
	"github.com/tardy/tardy/harness/scenario"
)

type explorer struct {
	*session.Session
	// Queue stands in front of the session's, so that every trial is held against the log, which is nil without --like.
	Queue reviewedQueue
	log   *like.Log
	// stop ends the trials before the budget does.
	stop    context.CancelCauseFunc
	options Options
	// base is the scenario's plan with its names resolved. choseClock says that the user did not ask for its skipping clock.
	base       *plan.Plan
	choseClock bool
	// changed is the path that --change gives, as the plan has to write it.
	changed string
	// from is the chart that the life upgrade starts from, or nil.
	from *scenario.Chart
	// shard counts from 1 to shards.
	shard, shards int64
	// known holds the findings that need neither confirming nor shrinking.
	known *known.Set
	// memory holds what earlier runs have tried, and is kept up to date in its file.
	memory     *Memory
	memoryFile string
	only       strategy.Only
	began      time.Time
	// phase is what the workers are at.
	phase string

	mutex   sync.Mutex
	journal Journal
	// courses holds the lives, with the install first, whose clean runs give the profile.
	courses []*course
	profile learn.Profile
	// spent is what the lives of each name have had, with their clean runs, counted in brief plans.
	spent map[string]int
	// turnsOn counts the turns that workers are at, and turnEnded is signalled when one has ended.
	turnsOn   int
	turnEnded *sync.Cond
	// impossible describes the plans that the cluster cannot carry out, and cleanWarnings are about lives without faults.
	impossible    []string
	cleanWarnings []result.Warning
	// lacks says why the cluster, as the clean runs found it, cannot carry out a plan.
	lacks   func(*plan.Plan) error
	summary result.Exploration
	// saveErr is kept apart, since the end of the budget excuses any other error.
	saveErr error
	// nextSummary is when the summary is worth writing again.
	nextSummary time.Time
	// saved holds what each trial's verdict file says, by its folder. Confirming a finding changes that.
	saved map[string]string
}

func (e *explorer) soFar() result.Exploration {
	summary := e.summary
	summary.Notes = slices.Clip(summary.Notes)
	summary.Doubts = slices.Clip(summary.Doubts)
	if e.courses[0].clean == nil {
		return summary
	}
	summary.LeftOut = e.courses[0].clean.Baseline.LeftOut()
	summary.Unreached = e.unreached()
	for _, warning := range e.cleanWarnings {
		summary.Warn(warning.Finding, warning.Plans...)
	}
	if len(e.impossible) > 0 {
		summary.Notes = append(summary.Notes, fmt.Sprintf("the %s cluster cannot carry out %s, such as %s", e.base.Cluster.Type, result.Counted(len(e.impossible), "plan"), e.impossible[0]))
	}
	e.journal.Summarize(&summary)
	flaws := slices.Clone(e.memory.Flaws)
	for i, flaw := range flaws {
		flaws[i].Plans = plansOf(e.journal.Showing(Sightings(flaw.IDs, flaw.Trial.Under)))
	}
	summary.Flaws = result.Together(flaws)
	e.addLikeness(&summary)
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

// file adds a trial to the journal, and notes which of its findings the user gave as known. It needs the mutex.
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
	e.began = time.Now()
	err := e.learn(ctx)
	if err != nil && ctx.Err() == nil && e.choseClock && !e.hasTests() {
		first, _, _ := strings.Cut(strings.Replace(err.Error(), ":\n ", ":", 1), "\n")
		e.summary.Doubts = append(e.summary.Doubts, "it was explored on the real clock, since on the skipping one "+first+
			". That may be a race which needs no fault; if the programs cannot run on that clock, give --clock real")
		e.base = e.base.OnClock("")
		err = e.learn(ctx)
	}
	if err != nil {
		return err
	}
	e.recall()
	whole := cmp.Or(e.options.Budget, DefaultBudget)
	// However long learning takes, plans get half of the budget.
	budget, cancel := context.WithTimeoutCause(ctx, max(whole-time.Since(e.began), whole/2), errBudget)
	defer cancel()
	budget, e.stop = context.WithCancelCause(budget)
	err = e.tryStages(budget)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case e.saveErr != nil:
		return e.saveErr
	case errors.Is(context.Cause(budget), errBudget), errors.Is(context.Cause(budget), errAnswered):
		return nil // the error of a trial that was cut short can take many forms
	}
	return err
}

// learn makes the install's clean runs.
func (e *explorer) learn(ctx context.Context) error {
	if e.hasTests() {
		return e.findTests(ctx)
	}
	const phase = "learning from clean runs"
	e.Progress(phase, "")
	install := e.courses[0]
	clean, err := e.Queue.Learn(ctx, run.Job{Plan: e.base, Inputs: install.inputs}, e.Doings(e.base, phase, ""))
	if err != nil {
		return err
	}
	profile := learn.From(clean.Apply(e.base), install.inputs.Manifests(), clean.Traces())
	e.lacks = (&run.Done{HostUnreachable: clean.Runs[0].HostUnreachable}).Lacks
	e.warnOfComplaints(clean.Runs[0], profile.Callers)
	e.digest(clean)
	e.profile, install.Plan, install.clean = profile, e.base, clean
	e.summary.Dependencies = append(e.summary.Dependencies, profile.Describe()...)
	if clean.Restless {
		e.warn("the programs never come to rest, so whatever they change after their first pause is not compared")
	}
	if profile.HasSample && !profile.Worked {
		e.warn("no operator stored anything once the steps had begun, so no fault in the install reaches any work on what those apply; check that the operator watches that namespace, and needs nothing else")
	}
	return nil
}

// warnOfComplaints tells of each operator that seems stuck in a clean run, since what it never gets to is not explored.
func (e *explorer) warnOfComplaints(clean *run.Done, operators []string) {
	for _, program := range operators {
		complaint := departure.LastingComplaint(clean.Plan, clean.Events, program)
		if complaint != "" {
			e.warn(fmt.Sprintf("even without faults %s keeps saying %q; if that stops its work, no fault reaches the rest of it (see %s)", program, complaint, clean.Path))
		}
	}
}

// digest takes what the programs did in clean runs as nothing new, and drops those runs' traces.
func (e *explorer) digest(clean *run.Clean) {
	for _, done := range clean.Runs {
		if e.log != nil {
			e.log.AddClean(clean.Apply(done.Plan), done.Events)
		}
	}
	clean.Runs = nil
}

// warn says at once, and again in the summary, why the exploration will show less than the user may think.
func (e *explorer) warn(note string) {
	e.notef("%s", note)
	session.Tell(e.Session, e.options.OnWarning, note)
}

// recall takes over what an earlier run has confirmed, if the programs are still the same.
func (e *explorer) recall() {
	if e.memory.Recognize(append(e.profile.Describe(), slices.Collect(maps.Values(e.courses[0].inputs.Images.Digests()))...)) {
		e.Progress("the programs behave otherwise than in the last run, so its plans are due again, after the untried ones", "")
	}
	for _, flaw := range e.memory.Flaws {
		e.journal.Confirmed = append(e.journal.Confirmed, Sightings(flaw.IDs, flaw.Trial.Under)...)
	}
}
