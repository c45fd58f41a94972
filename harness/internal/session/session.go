// Package session carries out one command. It checks the options once, hands each stage its part of them, and keeps the
// queue of trials and the result.
package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/version"
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/report"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

// Session is what run, explore, replay and shrink have in common.
type Session struct {
	// Queue has the folder for the results too.
	Queue  *run.Queue
	Result result.Result
	// Lines makes the command lines that run a trial again.
	Lines Lines

	options Options
	// mutex keeps the options' callbacks from being called at the same time.
	mutex sync.Mutex
}

// Begin checks that the scenarios can be run, and opens the folder. The session must be ended. It has workers for about
// that many trials, of which planned are its results.
func Begin(ctx context.Context, verb string, options Options, scenarios []load.Loaded, planned, trials int) (*Session, error) {
	err := options.check(scenarios)
	if err != nil {
		return nil, err
	}
	var samples []*plan.Plan
	for _, loaded := range scenarios {
		samples = append(samples, loaded.Sample)
	}
	s := &Session{options: options, Lines: LinesFor(options)}
	s.Queue = run.NewQueue(min(cmp.Or(options.Parallel, run.WorkersFor(samples, trials)), trials), s.Progress)
	if options.inspects() {
		s.Queue = run.NewQueueInProcess(s.Progress)
	}
	s.Queue.Settings = run.Settings{KindImage: options.KindImage, Context: options.Context, Keep: options.Keep, Debug: options.Debug}
	warnings := options.warn(scenarios)
	err = s.Queue.Prepare(ctx, samples)
	if err == nil {
		s.Queue.Out, err = result.Open(options.Out)
	}
	if err != nil {
		return nil, err
	}
	header := &result.Run{
		ID: rand.Text(), Started: time.Now().UTC(), Batch: batchOf(verb, options, scenarios), Seed: options.Seed, Shard: options.Shard,
		Tardy: version.Get(), Commit: checkout.Commit(samples[0].Folder), Modified: checkout.Changes(samples[0].Folder) != "",
	}
	s.Result = result.Result{Format: result.Format, Planned: planned, Trials: []result.Trial{}, Warnings: warnings, Run: header}
	// So that a run which is killed is not mistaken for the one before it.
	return s, report.Save(s.Queue.Out, &s.Result)
}

// batchOf is the same for the shards of one run.
func batchOf(verb string, options Options, scenarios []load.Loaded) string {
	var lines []string
	for _, s := range scenarios {
		cluster := s.Sample.Cluster
		lines = append(lines, fmt.Sprintln(verb, s.Name, s.Sample.ShownValues(), cluster.Type, cluster.Kubernetes, cmp.Or(options.Seeds, 1), options.NoFaults))
	}
	slices.Sort(lines)
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(lines, ""))))
}

// Tell calls one of the options' callbacks, unless that is nil, and never two of them at once.
func Tell[T Progress | Output | result.Trial | result.Flaw | program.Process | string](s *Session, callback func(T), news T) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if callback != nil {
		callback(news)
	}
}

// Progress tells the user what the session is doing.
func (s *Session) Progress(phase, detail string) {
	Tell(s, s.options.OnProgress, Progress{phase, detail})
}

// Save keeps a trial's verdict in its folder, if it has one.
func (s *Session) Save(t result.Trial) error {
	if t.Dir == "" {
		return nil
	}
	return s.Queue.Out.SaveTrial(s.Result.Run, s.Result.Planned, t)
}

// End stops the workers and saves the result. The error is what ended the session, if anything.
func (s *Session) End(err error) (*result.Result, error) {
	stopped := make(chan error)
	go func() { stopped <- s.Queue.Stop() }()
	s.Result.Run.Finished = err == nil
	saveErr := report.Save(s.Queue.Out, &s.Result)
	return &s.Result, errors.Join(<-stopped, err, saveErr)
}
