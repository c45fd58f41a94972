package harness

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/explore"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/scaffold"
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
	options.Paths, options.Seed = []string{filepath.Join(dir, plan.FileName)}, saved.Seed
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
		if t.Verdict == saved.Verdict && (len(saved.Findings) == 0 || judge.CauseOf(saved.Findings).Same(judge.CauseOf(t.Findings))) {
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
	s.hire(1)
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
	if done.Again = s.command(j.again()...); !judge.CauseOf(saved.Findings).Same(judge.CauseOf(done.Findings)) {
		done.Verdict, done.Reasons = Inconclusive, []string{"the findings did not come back, so nothing was shrunk; tardy replay --times 20 says how often they do"}
		s.result.Trials = []Trial{done.Trial}
		return nil
	}
	s.progress("shrinking", "")
	next.OnEvent = func(event trace.Event) {
		if event.Type == trace.FaultBegin {
			s.progress("shrinking", event.Message)
		}
	}
	smallest, err := explore.Shrink(ctx, s.workers[0], next, done)
	flaw, saveErr := s.saveFlaw(smallest)
	s.result.Trials, s.result.Shrunk = []Trial{flaw.Trial}, &flaw
	return cmp.Or(err, saveErr, s.Out.SaveTrial(s.result.Run, 1, flaw.Trial))
}

// saveFlaw writes the trial's plan as a scenario to check in.
func (s *session) saveFlaw(done *run.Done) (flaw Flaw, err error) {
	written, comment := done.Plan.Readable(), "Fails by:\n"
	for _, finding := range done.Findings {
		comment += fmt.Sprintf("  %s: %s\n", finding.Judge, finding.Message)
	}
	if len(written.Faults) > 0 {
		words := notInName.ReplaceAllString(written.Faults[0].String(), "-")
		written.Name = strings.Trim(fmt.Sprintf("%.40s-%.55s", written.Name, words), "-.")
	}
	written.Description = "With " + cmp.Or(explore.Describe(written.Faults), "no fault") + "."
	content, err := plan.Write(written, comment)
	if err != nil {
		return flaw, err
	}
	flaw = Flaw{Trial: done.Trial}
	flaw.Trial.Faults = explore.Describe(written.Faults)
	flaw.Scenario, err = s.Out.Claim(filepath.Join("scenarios", written.Name), ".yaml", func(path string) error {
		return scaffold.WriteNew(path, content)
	})
	flaw.Trial.Again = s.command("run", argument(s.Out.Path(flaw.Scenario)))
	return flaw, err
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9._]+`)
