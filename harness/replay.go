package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/explore"
	"github.com/tardy/tardy/harness/internal/input"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/load"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/result"
	"github.com/tardy/tardy/harness/internal/runner"
	"github.com/tardy/tardy/harness/internal/trace"
)

// reopen reads a trial's folder. The paths in its plan are found in the checkout around it, or around the current folder.
func reopen(dir string, options *Options) (*runner.Done, *subject, error) {
	saved, err := runner.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	options.Paths, options.Seed = []string{filepath.Join(dir, plan.FileName)}, saved.Seed
	loaded, err := load.All(options.loading())
	if err != nil {
		return nil, nil, err
	}
	again := func(int64) []string { return []string{"replay", argument(dir)} }
	return saved, &subject{Loaded: loaded[0], again: again, explored: saved.Events[0].Explored}, nil
}

// Replay runs the plan in a trial's folder that many times, and counts how often the same comes of it.
// Of the options, those that select scenarios and seeds are ignored.
func Replay(ctx context.Context, dir string, times int, options Options) (*Result, error) {
	if times < 1 || times > maxSeeds {
		return nil, input.Errorf("--times is %d; give a count from 1 to %d", times, maxSeeds)
	}
	saved, subject, err := reopen(dir, &options)
	if err != nil {
		return nil, err
	}
	s, err := begin(ctx, options, []load.Loaded{subject.Loaded}, times)
	if err != nil {
		return nil, err
	}
	err = s.runAll(ctx, slices.Repeat([]job{{subject, saved.Seed}}, times))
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
	saved, subject, err := reopen(dir, &options)
	if err != nil {
		return nil, err
	} else if len(saved.Findings) == 0 {
		return nil, input.Position{File: dir}.Errorf("the trial has no finding, so there is nothing to shrink; its verdict is %s", saved.Verdict)
	}
	s, err := begin(ctx, options, []load.Loaded{subject.Loaded}, 1)
	if err != nil {
		return nil, err
	}
	s.hire(1)
	subject.KnownFailure = nil
	return s.end(s.shrink(ctx, subject, saved))
}

func (s *session) shrink(ctx context.Context, subject *subject, saved *runner.Done) error {
	s.progress("running it again", "")
	next, err := subject.job(ctx, s.workers[0], saved.Seed, false)
	if err != nil {
		return err
	}
	next.Purpose = "shrink"
	done, err := s.workers[0].Run(ctx, next)
	if err != nil {
		return err
	}
	if done.Again = s.command(subject.again(0)...); !judge.CauseOf(saved.Findings).Same(judge.CauseOf(done.Findings)) {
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
func (s *session) saveFlaw(done *runner.Done) (flaw Flaw, err error) {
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
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		_, err = file.Write(content)
		return errors.Join(err, file.Close())
	})
	flaw.Trial.Again = s.command("run", argument(s.Out.Path(flaw.Scenario)))
	return flaw, err
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9._]+`)
