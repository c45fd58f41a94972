package explore

import (
	"context"
	"fmt"
	"slices"

	"github.com/tardy/tardy/harness/internal/explore/life"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run"
)

// tryStages tries the plans with one fault of every life, and then the install's pairs and orders.
func (e *explorer) tryStages(ctx context.Context) error {
	install := e.courses[0]
	if e.wants(life.Install) {
		singles := e.ownShare(install, strategy.Single(install.clean.Apply(e.base), e.profile, e.options.Faults...))
		e.schedule(install, append(singles, e.memory.Combinations(singles)...))
	}
	e.addLives(install)
	err := e.tryAll(ctx, "plans with one fault")
	if err != nil {
		return err
	}
	early := slices.DeleteFunc(slices.Clone(e.journal.Planned), func(c strategy.Candidate) bool { return len(c.Parts) == 0 })
	e.schedule(install, slices.DeleteFunc(strategy.Combined(e.journal.Survived(), e.base.Seed), func(c strategy.Candidate) bool {
		return slices.ContainsFunc(early, c.HasSameParts)
	}))
	return e.tryAll(ctx, "pairs and orders")
}

// plan gives a life other than the install its plans, and returns them. It needs the mutex.
func (e *explorer) plan(l *course, candidates []strategy.Candidate) []strategy.Candidate {
	for i := range candidates {
		candidates[i].Life = l.Label
	}
	e.schedule(l, e.ownShare(l, candidates))
	return candidates
}

// ownShare returns the candidates that this cluster can carry out and that are this shard's.
func (e *explorer) ownShare(l *course, all []strategy.Candidate) []strategy.Candidate {
	var own []strategy.Candidate
	for _, c := range e.suggestedFirst(l, all) {
		p := c.Plan(l.Plan)
		switch {
		case p.Validate() != nil || l.inputs.CheckGaps(p) != nil:
			e.impossible = append(e.impossible, c.String())
		case e.lacks(p) != nil:
			e.notef("%s is left out, since the cluster's nodes cannot reach this machine", c)
		case c.Shard(e.shards) == e.shard:
			own = append(own, c)
		default:
			e.summary.Elsewhere = append(e.summary.Elsewhere, c.String())
		}
	}
	return own
}

// schedule makes the candidates a life's agenda, but for those that an earlier run has tried, which count as they came out.
func (e *explorer) schedule(l *course, candidates []strategy.Candidate) {
	e.journal.Planned = append(e.journal.Planned, candidates...)
	tried, left := e.memory.Split(candidates)
	e.summary.Resumed += len(tried)
	for _, entry := range tried {
		entry.Path = e.Queue.Out.Path(entry.Trial.Dir)
		e.file(entry)
	}
	l.agenda = e.newAgenda(left)
}

// tryAll works through the agendas side by side, and then tries one by one the plans for which the machine was too busy.
func (e *explorer) tryAll(ctx context.Context, what string) error {
	left := 0
	for _, l := range e.courses {
		left += l.agenda.left()
	}
	phase := fmt.Sprintf("trying %d %s", left, what)
	if len(e.unreached()) > 0 {
		phase += fmt.Sprintf(", and those of %d more lives", len(e.unreached()))
	}
	if e.summary.Resumed > 0 {
		phase += fmt.Sprintf(", after the %d that an earlier run tried", e.summary.Resumed)
	}
	err := e.takeTurns(ctx, e.Queue.Size(), phase)
	if err != nil {
		return err
	}
	postponed := e.journal.Postponed(e.journal.Planned)
	for _, l := range e.courses {
		l.agenda = e.newAgenda(slices.DeleteFunc(slices.Clone(postponed), func(c strategy.Candidate) bool { return c.Life != l.Label }))
	}
	return e.takeTurns(ctx, 1, fmt.Sprintf("trying %s again alone, as the machine was busy", result.Counted(len(postponed), "plan")))
}

// job returns a trial of the candidate, which is followed for as long as it takes to tell slow from broken.
func (e *explorer) job(c strategy.Candidate, purpose string) run.Job {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	l := e.courseOf(c)
	job := run.Job{Plan: c.Plan(l.clean.Apply(l.Plan)), Inputs: l.inputs, Purpose: purpose, Explored: true, Strict: e.options.Strict, Usual: l.clean.Usual}
	if job.Plan.NeedsCleanRuns() {
		job.Baseline = l.clean.Baseline
	}
	if job.Plan.RecoverWithin == 0 {
		job.FollowFor = plan.OnlySlow
	}
	return job
}

func (e *explorer) try(ctx context.Context, l *course, c strategy.Candidate) error {
	done, entry, err := e.runPlan(ctx, c)
	if err == nil {
		e.locked(func() { l.agenda.queue.Ended(c, e.behaviours.Add(done.Plan, done.Events), entry.survived()) })
	}
	return err
}

// runPlan files the trial, in place of any earlier one of the candidate.
func (e *explorer) runPlan(ctx context.Context, c strategy.Candidate) (*run.Done, *Entry, error) {
	entry := &Entry{Candidate: c}
	e.locked(func() { entry.lessons = e.courseOf(c).count })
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
