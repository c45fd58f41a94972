// Package suite is what the packages for test suites share: their settings, and running one scenario for a test.
package suite

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/report"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
)

// Settings say where a suite's trials run.
type Settings struct {
	load.Options
	KindImage, Context, Out string
	// Interactive says that a gate is a test in progress, which cannot be run an extra time.
	Interactive bool
}

// FromEnvironment returns the settings that the variables give, so that one suite serves a laptop and a kind job.
func FromEnvironment() (Settings, error) {
	s := Settings{KindImage: os.Getenv("TARDY_KIND_IMAGE"), Context: os.Getenv("TARDY_CONTEXT"), Out: os.Getenv("TARDY_OUT")}
	s.Set = map[string]string{}
	s.Cluster = os.Getenv("TARDY_CLUSTER")
	s.Kubernetes = os.Getenv("TARDY_KUBERNETES")
	var err error
	scale := os.Getenv("TARDY_TIME_SCALE")
	if scale != "" {
		s.TimeScale, err = strconv.Atoi(scale)
		if err != nil || s.TimeScale < 1 {
			return s, input.Errorf("TARDY_TIME_SCALE is %q; give a whole number from 1 up", scale)
		}
	}
	return s, nil
}

// Seed returns TARDY_SEED, or without it a new one.
func Seed() (int64, error) {
	text := os.Getenv("TARDY_SEED")
	seed, err := strconv.ParseInt(text, 10, 64)
	if text == "" {
		return 1 + rand.Int64N(1_000_000), nil
	} else if err != nil {
		return 0, input.Errorf("TARDY_SEED is %q; give a whole number", text)
	}
	return seed, nil
}

// NewQueue returns a queue that a test binary may exit without stopping, if its cluster is the embedded one.
// It tells stderr of each phase that may take minutes, such as a download or a kind cluster's start.
func NewQueue() *run.Queue {
	return run.NewQueueInProcess(func(phase, detail string) {
		if detail == "" {
			fmt.Fprintln(os.Stderr, Text("tardy: "+phase))
		}
	})
}

// Run runs the scenario, and writes the trial's verdict and page into its folder. The trial's Dir is absolute.
func (s Settings) Run(ctx context.Context, queue *run.Queue, loaded load.Loaded, seed int64, onEvent func(trace.Event)) (result.Trial, error) {
	out, err := filepath.Abs(cmp.Or(s.Out, result.DefaultOut))
	queue.Settings = run.Settings{KindImage: s.KindImage, Context: s.Context}
	if err == nil {
		queue.Out, err = result.Open(out)
	}
	if err != nil {
		return result.Trial{}, err
	}
	for _, warning := range loaded.Warnings {
		fmt.Fprintln(os.Stderr, Text("tardy: warning: "+warning))
	}
	subject := &run.Subject{Loaded: loaded, Interactive: s.Interactive}
	job, err := subject.Job(ctx, queue, seed, run.Watcher{})
	if err != nil {
		return result.Trial{}, err
	}
	done, err := queue.Watch(ctx, job, run.Watcher{OnEvent: onEvent})
	if err != nil {
		return done.Trial, err
	}
	t := done.Trial
	run := &result.Run{ID: done.Path + done.Started.String(), Started: done.Started, Seed: seed, Finished: true}
	t.Again = shellescape.QuoteCommand([]string{"tardy", "replay", done.Path})
	err = queue.Out.SaveTrial(run, 1, t)
	t.Dir = done.Path
	if err == nil && t.Verdict != result.Pass {
		err = report.SaveTrialPage(t)
	}
	return t, err
}

// Describe is a trial as a test's failure shows it.
func Describe(t result.Trial) string {
	return Text(fmt.Sprintf("%s: %s\n%s\nfiles: %s", t.Title(), t.Verdict, t.Story(), t.Dir))
}

// Text sets off what a program may have written, so that no terminal and no CI runner acts on it.
func Text(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if strings.ContainsFunc(line, unicode.IsControl) {
			line = strconv.Quote(line)
		}
		lines[i] = "| " + strings.ReplaceAll(line, "##[", `#\x23[`)
	}
	return strings.Join(lines, "\n")
}
