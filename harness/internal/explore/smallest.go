package explore

import (
	"cmp"
	"context"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/explore/shrink"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/internal/session"
)

// Shrink finds the fewest faults and the shortest waits that give a trial's findings, and writes them as a scenario.
func Shrink(ctx context.Context, dir string, options session.Options) (*result.Result, error) {
	earlier, subject, err := session.Reopen(dir, &options)
	if err != nil {
		return nil, err
	} else if len(earlier.Findings) == 0 {
		return nil, input.Position{File: dir}.Errorf("the trial has no finding, so there is nothing to shrink; its verdict is %s", earlier.Verdict)
	}
	s, err := session.Begin(ctx, "shrink", options, []load.Loaded{subject.Loaded}, 1, 1)
	if err != nil {
		return nil, err
	}
	subject.KnownFailure = nil
	return s.End(shrinkSaved(ctx, s, subject, earlier))
}

func shrinkSaved(ctx context.Context, s *session.Session, subject *run.Subject, earlier *judge.Judged) error {
	s.Progress("running it again", "")
	next, err := subject.Job(ctx, s.Queue, earlier.Seed, run.Watcher{})
	if err != nil {
		return err
	}
	next.Purpose = result.ForShrink
	done, err := s.Queue.Run(ctx, next)
	if err != nil {
		return err
	}
	done.Again = s.Lines.Replay(done.Plan, earlier.Path)
	ids := done.Among(result.IDs(earlier.Findings))
	if len(ids) == 0 {
		done.Verdict = result.Inconclusive
		done.Reasons = []string{"the findings did not come back, so nothing was shrunk; tardy replay --times 20 says how often they do"}
		s.Result.Trials = []result.Trial{done.Trial}
		return nil
	}
	s.Progress("shrinking", "")
	watcher := run.Watcher{OnEvent: func(event trace.Event) {
		if event.Type == trace.FaultBegin {
			s.Progress("shrinking", event.Message)
		}
	}}
	carryOut := func(ctx context.Context, job run.Job) (*run.Done, error) { return s.Queue.Watch(ctx, job, watcher) }
	smallest, shrinkErr := shrink.Smallest(ctx, carryOut, next, done, ids)
	subject.Compare(ctx, s.Queue, smallest, run.Watcher{})
	flaw := describeFlaw(smallest, ids)
	flawErr := saveScenario(s, &flaw, smallest.Plan)
	s.Result.Trials = []result.Trial{flaw.Trial}
	s.Result.Shrunk = &flaw
	saveErr := s.Save(flaw.Trial)
	return cmp.Or(shrinkErr, flawErr, saveErr)
}
