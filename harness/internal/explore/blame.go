package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/scenario"
)

// blameTries limits the runs that try to tell whose flake it is, and blameRest is how long the cluster has to be quiet in each.
const (
	blameTries = 2
	blameRest  = 3 * time.Second
)

// blame finds out whose flake a failing test is. A test cleans up at once, so its own trial cannot show whether the cluster
// would have recovered. It is therefore stopped before its cleanup, with the fault and without, and the ends are compared.
func (q *inquiry) blame(ctx context.Context, found *Found) error {
	failed := found.Smallest
	if !slices.ContainsFunc(failed.Findings, func(f result.Finding) bool { return f.Rule == judge.TestFails && slices.Contains(found.IDs, f.ID) }) {
		return nil
	}
	q.progress("telling test from operator in")
	found.Blame = &result.Blame{Why: "there was no time left to find out"}
	test := testOf(failed.Plan)
	failure := learn.FailureOf(failed.Events, test)
	job := run.Job{Plan: stopped(failed.Plan, learn.WriteAfter(q.lessons.cleanRun, test, failure.Stored)), Inputs: q.lessons.inputs}
	clean, err := q.Queue.LearnMore(ctx, job, &run.Clean{RestAfter: job.Plan.RestAfter, MadeUp: job.Plan.MadeUp})
	unclean, isUnclean := errors.AsType[*run.UncleanError](err)
	if isUnclean {
		found.Blame.Why = "a run without faults that stops the test at the same point does not pass (see " + unclean.Run.Path + ")"
		return nil
	} else if err != nil {
		return err
	}
	job.Plan = clean.Apply(stopped(failed.Plan, failure.Cleanup))
	job.Purpose, job.Explored, job.Baseline, job.Usual = result.ForBlame, true, clean.Baseline, clean.Usual
	for try := 0; try < blameTries && found.Blame.Whose == ""; try++ {
		done, err := q.Session.Queue.Run(ctx, job) // a test that is stopped need not print what a log has
		if err != nil {
			return err
		}
		found.Blame = new(blameIn(done, unlike(done, clean)))
	}
	return nil
}

// stopped returns the plan with its test stopped at a request, if any, and with ample time to recover.
func stopped(p *plan.Plan, at *scenario.Request) *plan.Plan {
	return p.RestingAfter(max(p.RestAfter, blameRest)).Derive(func(p *plan.Plan) {
		p.Steps[len(p.Steps)-1].StopAt = &scenario.Trigger{Request: at, Never: at == nil}
		p.Judges = maps.Collect(maps.All(p.Judges))
		maps.Copy(p.Judges, map[string]bool{plan.SameEnd: true, plan.NoHarm: true, "explains": false, "backs-off": false})
		p.RecoverWithin = cmp.Or(p.RecoverWithin, plan.OnlySlow)
	})
}

// unlike says why a difference from the clean runs may not be the operator's doing, or is "".
func unlike(done *run.Done, clean *run.Clean) string {
	switch {
	case !clean.Baseline.ChecksOut():
		return "the runs without faults do not end alike"
	case !slices.Equal(learn.Stored(done.Plan, done.Events), learn.Stored(done.Plan, clean.Runs[0].Events)):
		return "the test itself writes other things than it does without the fault"
	}
	return ""
}

// blameIn reads a trial in which the test was stopped before its cleanup, given why its differences prove nothing, if so.
func blameIn(done *run.Done, unlike string) result.Blame {
	test := testOf(done.Plan)
	failure := learn.FailureOf(done.Events, test)
	wait := inOrderAt(done.Events, test) - failure.At
	blame := result.Blame{Dir: done.Dir}
	switch {
	case len(done.Findings) > 0 && unlike != "":
		blame.Why = done.Findings[0].Message + ", but " + unlike
	case len(done.Findings) > 0:
		blame.Whose, blame.Why = result.TheOperator, "no wait would have helped, since "+done.Findings[0].Message
		if done.End().Message != "" {
			blame.Why = fmt.Sprintf("%s later, %s", done.End().Message, done.Findings[0].Message)
		}
	case done.Verdict != result.Pass:
		blame.Why = strings.Join(done.Reasons, "; ")
	case len(done.End().Differences) > 0:
		blame.Why = "the cluster recovers but for this, which the test may be waiting for: " + done.End().Differences[0]
	case failure.Refused != nil:
		blame.Whose, blame.WaitMs = result.TheTest, max(0, wait).Milliseconds()
		blame.Why = fmt.Sprintf("it gives up when its %s gets a %d, and the cluster is in order %s later", failure.Refused.Asked(), failure.Refused.Code, result.Length(max(0, wait)))
	case wait > 0:
		blame.Whose, blame.WaitMs = result.TheTest, wait.Milliseconds()
		blame.Why = fmt.Sprintf("the cluster recovers, and the test would have had to wait %s longer", result.Length(wait))
	default:
		blame.Why = "the cluster is in order by the time that the test gives up, so it fails on something that it saw on the way"
	}
	until := cmp.Or(done.Plan.Faults[0].Until, &scenario.Trigger{})
	if blame.Whose == result.TheTest && !until.Then.IsZero() {
		blame.Why += fmt.Sprintf(" (with a fault of %s)", until.Then)
	}
	return blame
}

// inOrderAt returns when the objects and the workloads last came to be as in the clean runs, or else when a fault ended that the
// test itself had run into, whichever is later.
func inOrderAt(events []trace.Event, test string) (at time.Duration) {
	missed := map[int]bool{}
	for _, e := range events {
		missed[e.Fault] = missed[e.Fault] || e.Type == trace.Miss && e.Program == test
		if e.Type == trace.Check && e.Check == trace.SameEnd || e.Type == trace.Workload || e.Type == trace.FaultEnd && missed[e.Fault] {
			at = e.At
		}
	}
	return at
}

// blamed returns the summary of a flaw in which a test fails, with the assertion and whose flake it is.
func blamed(found Found, faults string) string {
	i := slices.IndexFunc(found.Smallest.Findings, func(f result.Finding) bool { return f.Rule == judge.TestFails })
	if i < 0 {
		return found.Blame.Sentence()
	}
	return fmt.Sprintf("With %s, %s. %s", faults, found.Smallest.Findings[i].Message, found.Blame.Sentence())
}
