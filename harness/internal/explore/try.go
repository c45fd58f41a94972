package explore

import (
	"cmp"
	"context"
	"time"

	"github.com/tardy/tardy/harness/internal/explore/agenda"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run"
)

// job returns a trial of the candidate, which is followed for as long as it takes to tell slow from broken.
func (e *explorer) job(c strategy.Candidate, purpose result.Purpose) run.Job {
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

// try gives a plan a trial of its own. One that the budget cuts short keeps its place for the next run, unless it had
// half of the budget, since it could then keep every later run from the others.
func (e *explorer) try(ctx context.Context, l *course, c strategy.Candidate) error {
	began := time.Now()
	entry, err := e.runPlan(ctx, c)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if err == nil {
		l.agenda.Tried(c, entry.verdict(), entry.Evidence)
	} else if time.Since(began) > cmp.Or(e.options.Budget, DefaultBudget)/2 {
		e.memory.Begin(c.String(), began.UTC())
	}
	return err
}

// screen tries several plans in one trial. Nothing that it shows is reported: if anything is amiss, the pool is split.
func (e *explorer) screen(ctx context.Context, l *course, members []strategy.Candidate) error {
	job := e.job(e.programs().Pool(members), result.ForPool)
	job.FollowFor = 0
	done, err := e.Session.Queue.Run(ctx, job) // a failure is one here, whether or not it is like the log
	if err != nil {
		return err
	}
	readings := agenda.Read(done.Plan, done.Events)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.summary.Pools++
	if e.journal.IsNothingNew(&done.Judged) {
		l.agenda.Passed(members, readings, done.Dir)
	} else {
		var objects []string
		for _, finding := range done.Findings {
			objects = append(objects, finding.Object)
		}
		l.agenda.Failed(members, readings, objects)
	}
	return e.saveSoon()
}

func (e *explorer) programs() agenda.Programs {
	programs := agenda.Programs{Operators: e.profile.Callers}
	for _, leader := range e.profile.Leaders {
		programs.Lease = max(programs.Lease, leader.Lease)
	}
	return programs
}

// cover files a plan that has been screened or left out. It needs the mutex.
func (e *explorer) cover(c strategy.Candidate, cover agenda.Cover) {
	e.journal.Cover(c, cover)
	e.memory.Cover(c.String(), cover, time.Now().UTC())
}

// runPlan files the trial, in place of any earlier one of the candidate.
func (e *explorer) runPlan(ctx context.Context, c strategy.Candidate) (*Entry, error) {
	entry := &Entry{Candidate: c}
	e.locked(func() { entry.lessons = e.courseOf(c).count })
	done, err := e.Queue.Run(ctx, e.job(c, result.ForPlan))
	if err != nil {
		return nil, err
	}
	done.Again = e.Lines.Replay(done.Plan, done.Path)
	entry.Trial, entry.Path, entry.Excuses = done.Trial, done.Path, done.Excuses
	if c.Length != 0 {
		entry.Evidence = agenda.Read(done.Plan, done.Events)[0].Evidence
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.file(entry)
	e.memory.Remember(entry)
	return entry, e.saveSoon()
}

func (e *explorer) locked(work func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	work()
}
