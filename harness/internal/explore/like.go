package explore

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/explore/life"
	"github.com/tardy/tardy/harness/internal/explore/like"
	"github.com/tardy/tardy/harness/internal/explore/like/clue"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/session"
	"github.com/tardy/tardy/harness/scenario"
)

// These functions steer an exploration that was given a log with --like. Without one, they change nothing.

// readLog returns the log that Like names, or nil.
func (o Options) readLog(ctx context.Context) (*like.Log, error) {
	switch {
	case o.Like == "":
		return nil, nil
	case o.Resume || len(o.Known) > 0:
		return nil, input.Errorf("--like looks for one failure, whatever earlier runs have tried or found, so leave out --resume and --known")
	case o.OnProgress != nil:
		o.OnProgress(session.Progress{Phase: "reading the log"})
	}
	return like.Read(ctx, o.Like, cmp.Or[io.Reader](o.Stdin, os.Stdin))
}

// suggestedFirst puts the plans that the log's clues suggest before a life's others, and adds those that are lacking.
func (e *explorer) suggestedFirst(l *course, candidates []strategy.Candidate) []strategy.Candidate {
	if e.log == nil {
		return candidates
	}
	var further []strategy.Candidate
	if l.Name == life.Install || l.Name == life.Test {
		further = e.log.Further(l.clean.Apply(l.Plan), e.profile, l.inputs.Manifests(), e.options.Faults)
	}
	for i := range further {
		further[i].Life = l.Label
	}
	return e.log.Order(candidates, further, l.inputs.Manifests())
}

// failedInLog returns the tests that the log says have failed, or all of them if it names none.
func (e *explorer) failedInLog(tests []life.Life) []life.Life {
	failed := slices.DeleteFunc(slices.Clone(tests), func(l life.Life) bool {
		return e.log == nil || !e.log.HasFailed(l.Plan.Steps[len(l.Plan.Steps)-1].Only)
	})
	if len(failed) == 0 || len(failed) == len(tests) {
		return tests
	}
	e.notef("%d of the %d tests are left out, since the log says that others have failed", len(tests)-len(failed), len(tests))
	return failed
}

// isSuggested reports whether the life makes again what it has deleted, and the log speaks of something left over.
func (e *explorer) isSuggested(l life.Life) bool {
	return e.log != nil && (l.Name == life.Recreate || l.Name == life.Uninstall) && e.log.Has(clue.Terminating, clue.Interrupted)
}

// reviewedQueue is the session's queue, on which a trial can fail only as the log does, if there is one.
type reviewedQueue struct {
	*run.Queue
	log *like.Log
}

// Run gives a gate that gives up no excuse, since the CI job had none.
func (q reviewedQueue) Run(ctx context.Context, job run.Job) (*run.Done, error) {
	job.Explored = job.Explored && q.log == nil
	done, err := q.Queue.Run(ctx, job)
	if err == nil && q.log != nil {
		q.log.Review(&done.Judged)
	}
	return done, err
}

// claim returns the next entry to follow up, or nil. A match that names its cause is followed up even if its findings have
// been confirmed in a match of symptoms, since its scenario is the one that the user is after. It needs the mutex.
func (e *explorer) claim() (*Entry, []string) {
	entry, ids := e.journal.Claim()
	if entry != nil || e.log == nil || slices.ContainsFunc(e.memory.Flaws, func(flaw result.Flaw) bool { return !e.log.IsSymptom(flaw.Trial) }) {
		return entry, ids
	}
	for _, entry := range e.journal.Entries {
		ids, isSettled := result.IDs(entry.Trial.Findings), entry.Why != ""
		if len(ids) > 0 && !isSettled && !e.log.IsSymptom(entry.Trial) && !isAmong(e.journal.claimed, entry, ids[0]) {
			e.journal.claimed = append(e.journal.claimed, Sightings(ids, entry.Trial.Under)...)
			return entry, ids
		}
	}
	return nil, nil
}

// refineIfWorthIt leaves a match of symptoms as it was confirmed. The budget is better spent on the other causes of that
// message, of which the user will want to shrink only one. The verdict rests on the first, which is tried on the real clock.
func (q *inquiry) refineIfWorthIt(ctx context.Context, found *Found) error {
	if q.log == nil || !q.log.IsSymptom(found.Smallest.Trial) {
		return q.refine(ctx, found)
	}
	found.Scenario = found.asItStands()
	found.Smallest.Notes = append(found.Smallest.Notes, "as a match of symptoms it was not shrunk; tardy shrink does that")
	isFirst := false
	q.locked(func() { isFirst = len(q.memory.Flaws) == 0 })
	if found.Smallest.Plan.Skips() {
		found.ConfirmedOn = []string{scenario.SkipClock}
	}
	if isFirst && found.Smallest.Plan.Skips() {
		return q.tryRealClock(ctx, found)
	}
	return nil
}

var errAnswered = errors.New("no further plan can say more of the log")

// stopIfAnswered ends the trials once the log has its match, or can have none. It needs the mutex.
func (e *explorer) stopIfAnswered() {
	isTried := func(plan string) bool {
		isPlanned := slices.ContainsFunc(e.journal.Planned, func(c strategy.Candidate) bool { return c.String() == plan })
		return !isPlanned || slices.ContainsFunc(e.journal.Entries, func(entry *Entry) bool {
			return entry.Trial.Faults == plan && len(e.journal.undecided(entry)) == 0
		})
	}
	if e.log != nil && (e.log.IsSilent() || e.log.IsAnswered(e.memory.Flaws, isTried)) {
		e.stop(errAnswered)
	}
}

// addLikeness puts the closest flaw first. Without a match, the exploration is inconclusive.
func (e *explorer) addLikeness(summary *result.Exploration) {
	if e.log == nil {
		return
	}
	likeness, trials := e.log.Describe(), e.journal.Trials()
	likeness.Matches = e.log.Matches(e.memory.Flaws, trials)
	for _, t := range trials {
		if like.IsUnlike(t) {
			likeness.Unlike = append(likeness.Unlike, t.Faults)
		}
	}
	rank := func(flaw result.Flaw) int {
		return slices.IndexFunc(likeness.Matches, func(m result.Match) bool { return slices.Equal(m.Under, flaw.Trial.Under) })
	}
	slices.SortStableFunc(summary.Flaws, func(a, b result.Flaw) int { return rank(a) - rank(b) })
	summary.Like = likeness
	// Such plans are inconclusive by design, and are listed already.
	summary.Doubts = slices.DeleteFunc(slices.Clone(summary.Doubts), func(doubt string) bool { return strings.Contains(doubt, like.Unlike) })
	switch {
	case e.log.IsSilent():
		summary.Doubts = []string{"no line of the log says that something went wrong"}
	case len(likeness.Matches) == 0:
		summary.Doubts = append(summary.Doubts, "no trial both failed and printed the log's complaints")
	}
}
