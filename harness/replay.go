package harness

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/explore/shrink"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
)

// reopen reads a trial's folder. The paths in its plan are found in the checkout around it, or around the current folder.
func reopen(dir string, options *Options) (*judge.Judged, job, error) {
	saved, err := judge.Open(dir)
	if err != nil {
		return nil, job{}, err
	}
	options.Paths = []string{filepath.Join(dir, plan.FileName)}
	options.Seed = saved.Seed
	loaded, err := load.All(options.loading())
	if err != nil {
		return nil, job{}, err
	}
	subject := &run.Subject{Loaded: loaded[0], Explored: saved.Events[0].Explored}
	return saved, job{subject, saved.Seed, func() []string { return []string{"replay", argument(dir)} }}, nil
}

// Replay runs the plan in a trial's folder that many times, and counts how often the same comes of it.
// Of the options, those that select scenarios and seeds are ignored.
func Replay(ctx context.Context, dir string, times int, options Options) (*Result, error) {
	if times < 1 || times > maxSeeds {
		return nil, input.Errorf("--times is %d; give a count from 1 to %d", times, maxSeeds)
	}
	saved, j, err := reopen(dir, &options)
	if err != nil {
		return nil, err
	}
	s, err := begin(ctx, "replay", options, []load.Loaded{j.Loaded}, times)
	if err != nil {
		return nil, err
	}
	err = s.runAll(ctx, slices.Repeat([]job{j}, times))
	s.result.Replay = &result.Replay{Of: saved.Trial}
	for _, t := range s.result.Trials {
		if t.Verdict == saved.Verdict && t.Shows(result.IDs(saved.Findings)) {
			s.result.Replay.CameBack++
		}
	}
	return s.end(err)
}

// Shrink finds the fewest faults and the shortest waits that give a trial's findings, and writes them as a scenario.
// If the findings do not come back there is no Shrunk, and the verdict is inconclusive.
func Shrink(ctx context.Context, dir string, options Options) (*Result, error) {
	saved, j, err := reopen(dir, &options)
	if err != nil {
		return nil, err
	} else if len(saved.Findings) == 0 {
		return nil, input.Position{File: dir}.Errorf("the trial has no finding, so there is nothing to shrink; its verdict is %s", saved.Verdict)
	}
	s, err := begin(ctx, "shrink", options, []load.Loaded{j.Loaded}, 1)
	if err != nil {
		return nil, err
	}
	s.addWorkers(1)
	j.KnownFailure = nil
	return s.end(s.shrink(ctx, j, saved))
}

func (s *session) shrink(ctx context.Context, j job, saved *judge.Judged) error {
	s.progress("running it again", "")
	next, err := j.Job(ctx, s.workers[0], j.seed)
	if err != nil {
		return err
	}
	next.Purpose = "shrink"
	done, err := s.workers[0].Run(ctx, next)
	if err != nil {
		return err
	}
	done.Again = s.command(j.again()...)
	ids := done.Among(result.IDs(saved.Findings))
	if len(ids) == 0 {
		done.Verdict = Inconclusive
		done.Reasons = []string{"the findings did not come back, so nothing was shrunk; tardy replay --times 20 says how often they do"}
		s.result.Trials = []Trial{done.Trial}
		return nil
	}
	s.progress("shrinking", "")
	next.OnEvent = func(event trace.Event) {
		if event.Type == trace.FaultBegin {
			s.progress("shrinking", event.Message)
		}
	}
	smallest, shrinkErr := shrink.Smallest(ctx, s.workers[0].Run, next, done, ids)
	flaw, flawErr := s.saveFlaw(smallest, ids, nil)
	s.result.Trials = []Trial{flaw.Trial}
	s.result.Shrunk = &flaw
	saveErr := s.save(flaw.Trial)
	return cmp.Or(shrinkErr, flawErr, saveErr)
}
