// Package run takes plans to verdicts: it keeps a cluster for each worker, runs the trial in a folder of its own,
// and has it judged.
package run

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

// Runner is what the workers of one run share.
type Runner struct {
	Out                *result.Folder
	KindImage, Context string
	Keep               bool
	// Unattended says that nobody may get to stop the workers, so an embedded cluster's files go when the process does.
	Unattended bool
	// OnProgress is told of long phases, such as a download.
	OnProgress func(phase, detail string)

	mutex    sync.Mutex
	binaries map[string]binaries
}

// FollowLong is the FollowFor of a trial that somebody will read.
const FollowLong = time.Hour

// Job is a trial to run.
type Job struct {
	Plan   *plan.Plan
	Inputs *preflight.Inputs
	// Purpose names the folder that its own goes into, if it is not one of the run's results: "clean", "shrink".
	Purpose string
	// Baseline is what same-end compares with, and Usual how long things were out of order in the same clean runs.
	Baseline *endstate.Baseline
	Usual    map[string]time.Duration
	// RestAfter, unless 0, makes this a run that a baseline can be learned from, which waits for that much rest.
	RestAfter time.Duration
	// WithoutFaults is what the judges found in a run without faults, for a scenario with a knownFailure.
	WithoutFaults []result.Finding
	// Explored says that explore chose the faults, and Last that no trial will follow on this worker.
	Explored, Last bool
	// Strict makes findings of warnings.
	Strict bool
	// FollowFor is how long a trial on the skipping clock is watched after it has given up, to tell slow from never.
	FollowFor time.Duration
	OnEvent   func(trace.Event)
	// OnFailure, if set, is called with a trial that has failed, which stays as it is until that returns.
	OnFailure func(*Done, trial.Scene) error
	// Debug names a program that waits for a debugger at each start, of which OnDebug is told.
	Debug   string
	OnDebug func(program.Process)
}

// Worker runs trials one after another on a cluster of its own.
type Worker struct {
	*Runner
	cluster cluster.Cluster
	// key tells which plans the cluster is right for.
	key  string
	note string
}

// NewWorker returns a worker, which starts its cluster when it needs it, and must be stopped.
func (r *Runner) NewWorker() *Worker { return &Worker{Runner: r} }

// Run returns the trial even with an error, which says that it could not be carried out.
func (w *Worker) Run(ctx context.Context, job Job) (*Done, error) {
	p := job.Plan
	done := &Done{Judged: judge.Judged{Plan: p, Trial: result.Trial{Scenario: p.Name, Seed: p.Seed, File: p.Source(), Line: p.Line("name"), Findings: []result.Finding{}}}}
	err := w.run(ctx, job, done)
	if err != nil {
		done.Verdict = result.Error
		done.Reasons = []string{done.Plan.Secrets().Redact(err.Error())}
		done.describe()
	}
	nodes := w.Nodes()
	if nodes != nil && done.Verdict != result.Pass && done.Dir != "" && job.Purpose == "" && ctx.Err() == nil {
		err := done.saveNodeLogs(nodes)
		if err != nil {
			done.Notes = append(done.Notes, "warning: not all of the nodes' logs could be saved: "+err.Error())
		}
	}
	if w.note != "" {
		done.Notes = append(done.Notes, w.note)
	}
	return done, err
}

func (w *Worker) run(ctx context.Context, job Job, done *Done) error {
	resolved, err := job.Inputs.Resolve(job.Plan)
	if err != nil {
		return err
	}
	done.Plan = resolved
	done.describe()
	warnings, err := w.loadImages(ctx, resolved, job.Inputs)
	if err != nil {
		return err
	}
	err = w.useCluster(ctx, resolved)
	if err != nil {
		return err
	}
	err = w.Lacks(resolved)
	if err != nil {
		return err
	}
	name := filepath.Join(job.Purpose, fmt.Sprintf("%s-seed%d", done.Scenario, done.Seed))
	dir, err := w.Out.Claim(name, "", func(path string) error { return os.Mkdir(path, 0o755) })
	if err != nil {
		return fmt.Errorf("making the trial's folder: %w", err)
	}
	done.Dir = dir
	done.Path = w.Out.Path(dir)
	options := trial.Options{
		Plan: resolved, Inputs: job.Inputs, Cluster: w.cluster, Dir: done.Path, Keep: w.Keep, More: !job.Last,
		Explored: job.Explored, WithoutFaults: job.WithoutFaults, Baseline: job.Baseline, OnEvent: job.OnEvent,
		Strict: job.Strict, Usual: job.Usual, RestAfter: job.RestAfter, Debug: job.Debug, OnDebug: job.OnDebug,
		Judges: trial.Judges{Lingering: judge.HasLingering, Excuse: judge.Excuser(resolved)},
	}
	if job.OnFailure == nil && resolved.Skips() {
		options.FollowFor = job.FollowFor
	}
	if job.RestAfter > 0 {
		options.OnEnding = func(state endstate.State) { done.Ending = state }
	}
	began := time.Now()
	done.Started = began.UTC()
	if job.OnFailure != nil {
		options.OnEnd = func(freeze func() (trial.Scene, error)) error {
			done.DurationMs = time.Since(began).Milliseconds()
			return done.pauseIfFailed(job, freeze)
		}
	}
	err = trial.Run(ctx, options)
	done.DurationMs = cmp.Or(done.DurationMs, time.Since(began).Milliseconds())
	if err == nil {
		err = done.judge(job)
	}
	if err != nil {
		return err
	}
	done.Notes = append(done.Notes, warnings...)
	return recordDigests(done, job.Inputs)
}
