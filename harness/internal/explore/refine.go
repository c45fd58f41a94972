package explore

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/explore/shrink"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/scenario"
)

// Found is a flaw that has been confirmed.
type Found struct {
	// Smallest is the trial to show, and IDs the findings that it stands for.
	Smallest *run.Done
	IDs      []string
	// Scenario is the plan to write down, with its knownFailure and its seeds. It is nil if there was no time to try that.
	Scenario *plan.Plan
	// Showed of Runs is how often that had the findings.
	Runs, Showed int
	ConfirmedOn  []string
	// draft is the file, within the results, that has its scenario so far.
	draft string
	// Blame is set if one of the user's tests fails.
	Blame *result.Blame
}

// refine makes the flaw as small and as steady as it can, and makes sure that it is due to the fault and not to the clock.
func (q *inquiry) refine(ctx context.Context, found *Found) (err error) {
	if found.Smallest.Plan.Skips() {
		found.ConfirmedOn = []string{scenario.SkipClock}
	}
	confirmed := found.Smallest
	err = q.shrinkAndDraft(ctx, found)
	if err != nil {
		return err
	}
	q.progress("repeating")
	err = q.steady(ctx, found, confirmed)
	if err != nil {
		return err
	}
	err = q.ruleOutChance(ctx, found)
	if err != nil || !confirmed.Plan.Skips() {
		return err
	}
	// Following on the skipping clock takes a core, and a run on the real clock mostly waits, so they go well together.
	onReal, tried := *found, found.Scenario
	follow := func(ctx context.Context) error { return q.follow(ctx, found, confirmed) }
	err = q.sideBySide(ctx, follow, func(ctx context.Context) error { return q.tryRealClock(ctx, &onReal) })
	switch {
	case err != nil:
		return err
	case found.Scenario != tried: // following has led back to the plan that was confirmed
		return q.tryRealClock(ctx, found)
	}
	found.Scenario, found.ConfirmedOn = onReal.Scenario, onReal.ConfirmedOn
	return nil
}

// shrinkAndDraft writes the scenario as soon as it can. That is named after its first fault, so a plan that may
// lose that one is shrunk first.
func (q *inquiry) shrinkAndDraft(ctx context.Context, found *Found) (err error) {
	if len(found.Smallest.Plan.Faults) == 1 && !slices.ContainsFunc(found.Smallest.Findings, judge.MayNeedNoFault) {
		err = q.draft(found)
	}
	if err == nil {
		q.progress("shrinking")
		found.Smallest, err = shrink.Smallest(ctx, q.Queue.Run, q.jobOf(found.Smallest.Plan, result.ForShrink), found.Smallest, found.IDs)
	}
	if err == nil && found.draft == "" {
		err = q.draft(found)
	}
	return err
}

// draft writes the flaw's scenario as it stands, so that the user can get to work while it is refined.
func (q *inquiry) draft(found *Found) error {
	flaw := describeFlaw(found.Smallest, found.IDs)
	err := saveScenario(q.Session, &flaw, found.asItStands())
	if err != nil {
		return err
	}
	found.draft = flaw.Scenario
	news := "it came back, and is now being refined; its scenario so far is " + q.Queue.Out.Path(found.draft)
	compared := *found.Smallest
	q.Queue.Compare(&compared, q.lessons.clean.Dirs)
	for _, line := range compared.Departure.Lines() {
		news += "\n  " + line.Label + " " + strings.Join(strings.Fields(line.Text), " ")
	}
	q.tell("confirmed", news)
	return nil
}

// dropDraft is for a flaw that has come to nothing, or whose scenario is checked in already.
func (e *explorer) dropDraft(found *Found) {
	if found != nil && found.draft != "" {
		_ = os.Remove(e.Queue.Out.Path(found.draft)) // no result names it, so one that is left does no harm
	}
}

// asItStands returns the plan to write down for a flaw that has not been repeated.
func (f *Found) asItStands() *plan.Plan {
	return f.Smallest.Plan.Derive(func(p *plan.Plan) { p.KnownFailure = result.IDs(f.Smallest.AsWritten()) })
}

// jobOf returns a trial of another plan than the candidate's own, which is not followed.
func (q *inquiry) jobOf(p *plan.Plan, purpose result.Purpose) run.Job {
	job := q.job(q.entry.Candidate, purpose)
	job.Plan = p
	job.FollowFor = 0
	if !p.NeedsCleanRuns() {
		job.Baseline = nil
	}
	return job
}

// mostControls limits the runs without faults for a rare finding.
const mostControls = 20

// ruleOutChance is for a finding that does not always show. If it came as often without the fault, then so many runs
// without faults would have shown it 19 times in 20.
func (q *inquiry) ruleOutChance(ctx context.Context, found *Found) error {
	for found.Showed < found.Runs && q.controls < min(mostControls, 3*found.Runs/found.Showed) {
		err := q.control(ctx)
		if err != nil {
			return err
		}
	}
	return nil
}

// follow watches a trial for long, so that the flaw can say whether it ever recovers. If shrinking has left a fault that
// only slows the programs down, the flaw goes back to the plan that was confirmed.
func (q *inquiry) follow(ctx context.Context, found *Found, confirmed *run.Done) error {
	job := q.jobOf(found.Smallest.Plan, result.ForShrink)
	job.FollowFor = run.FollowLong
	if !found.Smallest.HasGivenUp() {
		return nil
	}
	q.progress("following")
	done, err := q.Queue.Run(ctx, job)
	switch {
	case err != nil:
		return err
	case done.Shows(found.IDs):
		found.Smallest = done
	case done.End().Recovered && found.Smallest != confirmed:
		found.Smallest = confirmed
		return q.steady(ctx, found, confirmed)
	case done.End().Recovered:
		return errOnlySlow
	}
	return nil
}

const errOnlySlow = refutation("another run recovered within minutes")

const (
	// realPatience is the longest trial that is run again on the real clock, and realTries how often.
	realPatience = 2 * time.Minute
	realTries    = 3
)

// tryRealClock gives the scenario the real clock if the findings show there too, since that runs everywhere. Findings
// that always show on the skipping clock and never on the real one may be due to the clock alone.
func (q *inquiry) tryRealClock(ctx context.Context, found *Found) error {
	if found.Smallest.ClockMs >= realPatience.Milliseconds() {
		return nil
	}
	q.progress("using the real clock for")
	misses := 0
	var last *run.Done
	var err error
	for try := 0; try < realTries && err == nil && !slices.Contains(found.ConfirmedOn, scenario.RealClock); try++ {
		job := q.jobOf(found.Smallest.Plan.OnClock(""), result.ForConfirm)
		job.HoldsClock = true
		last, err = q.Queue.Run(ctx, job)
		switch {
		case err != nil:
		case last.Shows(found.IDs):
			found.ConfirmedOn = append(found.ConfirmedOn, scenario.RealClock)
		case last.Verdict == result.Pass:
			misses++
		}
	}
	switch {
	case err != nil:
		return err
	case misses == realTries && found.Showed == found.Runs:
		return refutation(fmt.Sprintf("that showed in every run on the skipping clock and in none of %d on the real one (see %s), so it may be due to the clock", realTries, last.Path))
	case misses == 0 && len(found.ConfirmedOn) > 1:
		found.Scenario = found.Scenario.OnClock("")
	}
	return nil
}
