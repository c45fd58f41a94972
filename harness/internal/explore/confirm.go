package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sync/errgroup"

	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/record/names"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/session"
)

// confirmations is how many runs a failure gets to come back.
const confirmations = 5

// inquiry is the following up of the findings that are new in one plan.
type inquiry struct {
	*explorer
	entry *Entry
	// lessons are those of the entry's life.
	lessons *lessons
	ids     []string
	// controls counts the runs without faults that have passed.
	controls int
}

// The ways in which an inquiry ends without a flaw, other than by a refutation.
var (
	errBusy     = errors.New("the machine was too busy")
	errOutdated = errors.New("more is known now of what differs between runs")
)

// refutation says why a failure is no finding, and no pass either.
type refutation string

func (r refutation) Error() string { return string(r) }

// followUp confirms, shrinks and writes down each finding that is new.
func (e *explorer) followUp(ctx context.Context) error {
	for {
		q := &inquiry{explorer: e}
		e.locked(func() { q.entry, q.ids = e.claim() })
		if q.entry == nil {
			return nil
		}
		e.locked(func() { q.lessons = e.courseOf(q.entry.Candidate).lessons })
		err := q.settle(ctx)
		if err != nil {
			return err
		}
	}
}

// settle saves a flaw that has been confirmed even if what follows is cut short.
func (q *inquiry) settle(ctx context.Context) error {
	q.progress("confirming")
	first := slices.IndexFunc(q.entry.Trial.Findings, func(f result.Finding) bool { return f.ID == q.ids[0] })
	q.tell("unconfirmed", strings.Join(strings.Fields(q.entry.Trial.Findings[first].Message), " "))
	found, err := q.confirm(ctx)
	if err == nil {
		err = q.blame(ctx, found)
	}
	if err == nil {
		err = q.refineIfWorthIt(ctx, found)
	}
	why, isRefuted := errors.AsType[refutation](err)
	if isRefuted || errors.Is(err, errOutdated) {
		q.dropDraft(found)
	}
	switch {
	case errors.Is(err, errOutdated):
		_, err = q.runPlan(ctx, q.entry.Candidate)
		q.locked(func() { q.journal.Release(q.entry, q.ids) })
		return err
	case isRefuted:
		q.tell("not settled", string(why))
		return q.saveAfter(func() {
			q.entry.Why = string(why)
			q.journal.Settle(q.entry, q.ids, nil)
		})
	case found != nil:
		return q.report(*found, err)
	case errors.Is(err, errBusy):
		return q.saveAfter(func() {
			q.entry.Why = errBusy.Error() + " to confirm it"
			q.journal.Postpone(q.entry, q.ids)
		})
	}
	return err
}

func (q *inquiry) progress(doing string) {
	q.Progress(q.phase, doing+" a finding with "+q.entry.Candidate.String())
}

// tell lets the user know at once, since it can take a minute until a flaw is reported.
func (q *inquiry) tell(state, what string) {
	session.Tell(q.Session, q.options.OnFollowUp, fmt.Sprintf("%s: with %s, %s", state, q.entry.Candidate, what))
}

func (q *inquiry) saveAfter(change func()) error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	change()
	return q.save()
}

// confirm runs the plan again until some of the findings come back. A run without faults, beside the first of those, has
// to show that the faults are to blame.
func (q *inquiry) confirm(ctx context.Context) (*Found, error) {
	job := q.job(q.entry.Candidate, result.ForConfirm)
	job.FollowFor = 0 // its first trial has shown that it is not only slow
	var again *run.Done
	rerun := func(ctx context.Context) (err error) {
		again, err = q.Queue.Run(ctx, job)
		return err
	}
	wasStarved := false
	for try := range confirmations {
		work := []func(context.Context) error{rerun}
		if try == 0 {
			work = []func(context.Context) error{q.control, rerun}
		}
		err := q.sideBySide(ctx, work...)
		if err != nil {
			return nil, err
		}
		if len(again.Among(q.ids)) > 0 {
			return &Found{Smallest: again, IDs: again.Among(q.ids)}, nil
		}
		if len(again.Findings) > 0 && q.learnNames(again) {
			return nil, errOutdated
		}
		wasStarved = wasStarved || again.Starved
	}
	if wasStarved {
		return nil, errBusy
	}
	return nil, refutation(fmt.Sprintf("that did not come back in %d more runs", confirmations))
}

// sideBySide does the work in its order, on as many workers as there are. It cuts no trial short, since that would cost
// its worker a new control plane.
func (q *inquiry) sideBySide(ctx context.Context, work ...func(context.Context) error) error {
	var group errgroup.Group
	group.SetLimit(q.Queue.Size())
	for _, piece := range work {
		group.Go(func() error { return piece(ctx) })
	}
	return group.Wait()
}

// control makes a run without faults. One that only ends otherwise than the earlier ones shows more of what varies.
func (q *inquiry) control(ctx context.Context) error {
	job := run.Control(q.job(q.entry.Candidate, result.ForConfirm))
	job.Strict = false
	done, err := q.Queue.Run(ctx, job)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(done.Findings), func(f result.Finding) bool { return judge.NeedsCleanRuns(f) || judge.MayNeedNoFault(f) })
	q.mutex.Lock()
	defer q.mutex.Unlock()
	switch {
	case done.Starved:
		return errBusy
	case len(others) > 0 || done.Verdict == result.Inconclusive:
		return refutation("the programs also fail without any fault now and then (see " + done.Path + ")")
	case slices.ContainsFunc(slices.Concat(done.Findings, done.Warnings), judge.NeedsCleanRuns):
		q.lessons.clean.Baseline = q.lessons.clean.Baseline.With(done.Ending)
		q.lessons.count++
	}
	q.controls++
	if q.entry.lessons < q.lessons.count && slices.ContainsFunc(q.entry.Trial.Findings, judge.NeedsCleanRuns) {
		return errOutdated
	}
	return nil
}

// learnNames reports whether two failing runs differ by names that a program makes up only under the fault. Those
// would give the same flaw another id in each run.
func (q *inquiry) learnNames(again *run.Done) bool {
	first, err := judge.Open(q.entry.Path)
	if err != nil {
		return false
	}
	q.mutex.Lock()
	defer q.mutex.Unlock()
	clean := q.lessons.clean
	madeUp := names.MadeUp(clean.MadeUp, first.Events, again.Events)
	if len(madeUp) > len(clean.MadeUp) {
		clean.MadeUp = madeUp
	}
	return len(clean.MadeUp) > len(first.Plan.MadeUp)
}

// report saves the flaw. The error, if any, is what cut its refining short.
func (q *inquiry) report(found Found, cutShort error) error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.journal.Settle(q.entry, q.ids, found.IDs)
	q.entry.Why = "only the plan's other findings came back"
	q.memory.Blame(q.entry, found.IDs...)
	if cutShort != nil && (found.Scenario == nil || found.Showed < found.Runs) {
		q.summary.Notes = append(q.summary.Notes, fmt.Sprintf("%s may not be at its smallest, nor show in every run, as shrinking was cut short: tardy shrink %s",
			q.entry.Candidate, shellescape.Quote(found.Smallest.Path)))
	}
	flaw, err := q.saveFlaw(found, q.entry.Candidate.Life)
	q.journal.Confirmed = append(q.journal.Confirmed, Sightings(flaw.IDs, flaw.Trial.Under)...)
	shown := flaw
	if slices.ContainsFunc(q.memory.Flaws, flaw.IsSameAs) {
		shown.Summary = "The same flaw shows in another way. " + flaw.Summary
	}
	q.memory.Flaws = append(q.memory.Flaws, flaw)
	q.saveErr = cmp.Or(q.saveErr, err)
	saveErr := q.save()
	session.Tell(q.Session, q.options.OnFlaw, shown)
	if errors.Is(cutShort, errBusy) {
		cutShort = nil
	}
	return cmp.Or(err, saveErr, cutShort)
}
