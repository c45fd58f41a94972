package session

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/saved"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/scenario"
)

// Reopen reads a trial's folder. The paths in its plan are found in the checkout around it, or around the current folder.
func Reopen(dir string, options *Options) (*judge.Judged, *run.Subject, error) {
	given := dir
	dir, err := saved.Find(dir)
	if err != nil {
		return nil, nil, err
	}
	earlier, err := judge.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	options.Paths = []string{filepath.Join(dir, plan.FileName)}
	options.Seed = earlier.Seed
	loaded, err := load.All(Loading(*options))
	if err != nil {
		return nil, nil, err
	}
	if dir != checkout.Locate(given) {
		loaded[0].Warnings = append(loaded[0].Warnings, fmt.Sprintf("there is no %s, so this is the trial in %s", given, dir))
	}
	stored, err := result.Read(filepath.Join(dir, result.VerdictFile))
	here := checkout.Commit(loaded[0].Sample.Folder)
	if err == nil && stored.Run != nil && stored.Run.Commit != "" && here != "" && stored.Run.Commit != here {
		loaded[0].Warnings = append(loaded[0].Warnings, fmt.Sprintf("the trial ran at commit %.12s, and this checkout is at %.12s", stored.Run.Commit, here))
	}
	return earlier, &run.Subject{Loaded: loaded[0], Explored: earlier.Events[0].Explored, Strict: earlier.Events[0].Strict || options.Strict}, nil
}

// Replay runs the plan in a trial's folder that many times, and counts how often the same comes of it.
func Replay(ctx context.Context, dir string, times int, options Options) (*result.Result, error) {
	if times < 1 || times > scenario.MaxSeeds {
		return nil, input.Errorf("--times is %d; give a count from 1 to %d", times, scenario.MaxSeeds)
	}
	earlier, subject, err := Reopen(dir, &options)
	if err != nil {
		return nil, err
	}
	s, err := Begin(ctx, "replay", options, []load.Loaded{subject.Loaded}, times, times)
	if err != nil {
		return nil, err
	}
	j := job{subject, earlier.Seed, func(*plan.Plan) []string { return []string{"replay", portable(earlier.Path)} }}
	err = (&batch{Session: s, jobs: slices.Repeat([]job{j}, times)}).runAll(ctx)
	s.Result.Replay = &result.Replay{Of: earlier.Trial}
	for _, t := range s.Result.Trials {
		if t.Verdict == earlier.Verdict && t.Shows(result.IDs(earlier.Findings)) {
			s.Result.Replay.CameBack++
		}
	}
	return s.End(err)
}
