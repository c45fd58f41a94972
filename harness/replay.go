package harness

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/explore/shrink"
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/saved"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
)

// reopen reads a trial's folder. The paths in its plan are found in the checkout around it, or around the current folder.
func reopen(dir string, options *Options) (*judge.Judged, job, error) {
	given := dir
	dir, err := saved.Find(dir)
	if err != nil {
		return nil, job{}, err
	}
	earlier, err := judge.Open(dir)
	if err != nil {
		return nil, job{}, err
	}
	options.Paths = []string{filepath.Join(dir, plan.FileName)}
	options.Seed = earlier.Seed
	loaded, err := load.All(options.loading())
	if err != nil {
		return nil, job{}, err
	}
	if dir != checkout.Locate(given) {
		loaded[0].Warnings = append(loaded[0].Warnings, fmt.Sprintf("there is no %s, so this is the trial in %s", given, dir))
	}
	stored, err := result.Read(filepath.Join(dir, result.VerdictFile))
	here := checkout.Commit(loaded[0].Sample.Folder)
	if err == nil && stored.Run != nil && stored.Run.Commit != "" && here != "" && stored.Run.Commit != here {
		loaded[0].Warnings = append(loaded[0].Warnings, fmt.Sprintf("the trial ran at commit %.12s, and this checkout is at %.12s", stored.Run.Commit, here))
	}
	subject := &run.Subject{Loaded: loaded[0], Explored: earlier.Events[0].Explored, Strict: earlier.Events[0].Strict || options.Strict}
	return earlier, job{subject, earlier.Seed, func(*plan.Plan) []string { return []string{"replay", portable(dir)} }}, nil
}

// Replay runs the plan in a trial's folder that many times, and counts how often the same comes of it.
// Of the options, those that select scenarios and seeds are ignored.
func Replay(ctx context.Context, dir string, times int, options Options) (*Result, error) {
	if times < 1 || times > maxSeeds {
		return nil, input.Errorf("--times is %d; give a count from 1 to %d", times, maxSeeds)
	}
	earlier, j, err := reopen(dir, &options)
	if err != nil {
		return nil, err
	}
	s, err := begin(ctx, "replay", options, []load.Loaded{j.Loaded}, times)
	if err != nil {
		return nil, err
	}
	err = s.runAll(ctx, slices.Repeat([]job{j}, times))
	s.result.Replay = &result.Replay{Of: earlier.Trial}
	for _, t := range s.result.Trials {
		if t.Verdict == earlier.Verdict && t.Shows(result.IDs(earlier.Findings)) {
			s.result.Replay.CameBack++
		}
	}
	return s.end(err)
}

// Shrink finds the fewest faults and the shortest waits that give a trial's findings, and writes them as a scenario.
// If the findings do not come back there is no Shrunk, and the verdict is inconclusive.
func Shrink(ctx context.Context, dir string, options Options) (*Result, error) {
	earlier, j, err := reopen(dir, &options)
	if err != nil {
		return nil, err
	} else if len(earlier.Findings) == 0 {
		return nil, input.Position{File: dir}.Errorf("the trial has no finding, so there is nothing to shrink; its verdict is %s", earlier.Verdict)
	}
	s, err := begin(ctx, "shrink", options, []load.Loaded{j.Loaded}, 1)
	if err != nil {
		return nil, err
	}
	s.addWorkers(1)
	j.KnownFailure = nil
	return s.end(s.shrink(ctx, j, earlier))
}

func (s *session) shrink(ctx context.Context, j job, earlier *judge.Judged) error {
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
	done.Again = s.commandFor(done.Plan, j.again(done.Plan)...)
	ids := done.Among(result.IDs(earlier.Findings))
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
	flaw := describeFlaw(smallest, ids)
	flawErr := s.saveScenario(&flaw, smallest.Plan)
	s.result.Trials = []Trial{flaw.Trial}
	s.result.Shrunk = &flaw
	saveErr := s.save(flaw.Trial)
	return cmp.Or(shrinkErr, flawErr, saveErr)
}
