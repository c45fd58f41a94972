package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan/chart"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/trial"
)

// worker runs trials one after another, in the process that it is in, on a cluster that it starts when it needs one.
type worker struct {
	onProgress func(phase, detail string)
	cluster    cluster.Cluster
	// key tells which plans the cluster is right for, and note what its trials have to say about it.
	key, note string
}

func (w *worker) run(ctx context.Context, a assignment, watcher Watcher) (*Done, error) {
	done := newDone(a.Job.Plan)
	err := w.useCluster(ctx, a.Job, a.Settings)
	if err != nil {
		return done, done.fail(err)
	}
	nodes := w.cluster.Access().Nodes
	if nodes != nil {
		done.noteReach(nodes)
	}
	err = done.Lacks(a.Job.Plan)
	if err == nil {
		err = w.runTrial(ctx, a, watcher, done)
	}
	if err != nil {
		err = done.fail(err)
	}
	if nodes != nil && done.Verdict != result.Pass && done.Dir != "" && a.Job.Purpose == "" && ctx.Err() == nil {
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

func (w *worker) runTrial(ctx context.Context, a assignment, watcher Watcher, done *Done) error {
	job := a.Job
	options := trial.Options{
		Plan: job.Plan, Inputs: job.Inputs, Cluster: w.cluster, Dir: a.Path, Keep: a.Settings.Keep, More: !job.Last,
		Explored: job.Explored, WithoutFaults: job.WithoutFaults, Baseline: job.Baseline, OnEvent: watcher.OnEvent,
		Strict: job.Strict, Usual: job.Usual, RestAfter: job.RestAfter, Debug: a.Settings.Debug, OnDebug: watcher.OnDebug,
		Judges: trial.Judges{Lingering: judge.HasLingering, Excuse: judge.Excuser(job.Plan)}, KnownSteps: job.KnownSteps, StaysUp: job.StaysUp,
	}
	if job.Plan.Affords(job.FollowFor) {
		options.FollowFor = job.FollowFor
	}
	if job.RestAfter > 0 {
		chart.ForgetRenderings()
		options.OnEnding = func(state endstate.State) { done.Ending = state }
	}
	began := time.Now()
	done.Dir, done.Path, done.Started = a.Dir, a.Path, began.UTC()
	if watcher.OnFailure != nil {
		options.FollowFor = 0 // a person wants to see it as it was when it failed
		options.OnEnd = func(freeze func() (trial.Scene, error)) error {
			done.DurationMs = time.Since(began).Milliseconds()
			return done.pauseIfFailed(a.Settings, watcher, freeze)
		}
	}
	err := trial.Run(ctx, options)
	done.DurationMs = cmp.Or(done.DurationMs, time.Since(began).Milliseconds())
	if err == nil {
		err = done.judge(a.Settings)
	}
	digests := labels.Merge(job.Plan.Digests, job.Inputs.Images.Digests())
	if err != nil || maps.Equal(digests, job.Plan.Digests) {
		return err
	}
	job.Plan.Digests = digests // its trial has needed more images
	return job.Plan.Save(a.Path)
}

func (w *worker) stop() error {
	if w.cluster == nil {
		return nil
	}
	err := w.cluster.Stop()
	w.cluster = nil
	if err != nil {
		return fmt.Errorf("stopping the cluster: %w", err)
	}
	return nil
}
