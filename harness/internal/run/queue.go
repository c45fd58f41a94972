package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/host/scratch"
	"github.com/tardy/tardy/harness/internal/record/result"
)

// runner is a worker as the queue sees it. It runs one trial at a time, and starts again if it is used after stop.
type runner interface {
	// run returns the trial even with an error, which says that it could not be carried out.
	run(context.Context, assignment, Watcher) (*Done, error)
	stop() error
}

// slot is a worker, and the clusterKey of its last job.
type slot struct {
	runner
	key    string
	isBusy bool
}

// Queue runs jobs in the order in which they are given, as many at a time as its size. It must be stopped.
type Queue struct {
	// Settings and Out may be changed between jobs.
	Settings Settings
	Out      *result.Folder

	size       int
	onProgress func(phase, detail string)
	turns      *semaphore.Weighted
	// own is the only worker of a queue that runs its trials in this process.
	own *worker

	mutex sync.Mutex
	slots []*slot
}

// NewQueue returns a queue whose workers are processes. It tells onProgress of long phases, such as a download.
func NewQueue(size int, onProgress func(phase, detail string)) *Queue {
	return &Queue{size: size, onProgress: onProgress, turns: semaphore.NewWeighted(int64(size))}
}

// NewQueueInProcess returns a queue with one worker in this process, for trials that call back into it: those with a
// program that is a Go function, and those that a person looks into.
func NewQueueInProcess(onProgress func(phase, detail string)) *Queue {
	q := NewQueue(1, onProgress)
	q.own = &worker{onProgress: onProgress}
	q.slots = []*slot{{runner: q.own}}
	return q
}

// Size returns how many jobs run at a time.
func (q *Queue) Size() int { return q.size }

// Cluster returns the cluster of the last trial that ran in this process, or nil.
func (q *Queue) Cluster() cluster.Cluster {
	if q.own == nil {
		return nil
	}
	return q.own.cluster
}

// Run waits for a worker, and returns the trial even with an error, which says that it could not be carried out.
func (q *Queue) Run(ctx context.Context, job Job) (*Done, error) { return q.Watch(ctx, job, Watcher{}) }

// Watch is Run for a trial that somebody follows.
func (q *Queue) Watch(ctx context.Context, job Job, watcher Watcher) (*Done, error) {
	resolved, err := job.Inputs.Resolve(job.Plan)
	if err != nil {
		return failed(job.Plan, err)
	}
	job.Plan = resolved
	warnings, err := loadImages(ctx, resolved, job.Inputs, q.onProgress)
	if err == nil {
		err = q.turns.Acquire(ctx, 1)
	}
	if err != nil {
		return failed(resolved, err)
	}
	defer q.turns.Release(1)
	s := q.take(job)
	defer q.giveBack(s)
	done, err := q.attempt(ctx, s, job, watcher)
	// On a cluster that others use too, what the dead worker made is still there, and would change the verdict.
	death, hasDied := errors.AsType[*deathError](err)
	if hasDied && ctx.Err() == nil && resolved.Can(capability.Exclusive) && !job.StaysUp {
		done, err = q.attempt(ctx, s, job, watcher)
		warnings = append(warnings, "it was run again, since its first worker "+death.exit.String())
	}
	done.Notes = append(done.Notes, warnings...)
	return done, err
}

// take prefers a worker whose cluster is right for the job. There may be one more of them than run at a time, so that
// a scenario on another clock now and then does not cost two starts of a control plane.
func (q *Queue) take(job Job) *slot {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	key := job.clusterKey()
	most := q.size
	if q.own == nil && job.Plan.Can(capability.ChildProcesses) {
		most++
	}
	i := slices.IndexFunc(q.slots, func(s *slot) bool { return !s.isBusy && s.key == key })
	switch {
	case i >= 0:
	case len(q.slots) < most:
		i = len(q.slots)
		q.slots = append(q.slots, &slot{runner: &child{onProgress: q.onProgress}})
	default:
		i = slices.IndexFunc(q.slots, func(s *slot) bool { return !s.isBusy })
	}
	q.slots[i].key = key
	q.slots[i].isBusy = true
	return q.slots[i]
}

func (q *Queue) giveBack(s *slot) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	s.isBusy = false
}

// attempt leaves no folder of a trial that never began, or whose worker died.
func (q *Queue) attempt(ctx context.Context, worker runner, job Job, watcher Watcher) (*Done, error) {
	name := filepath.Join(string(job.Purpose), fmt.Sprintf("%s-seed%d", job.Plan.Name, job.Plan.Seed))
	dir, err := q.Out.Claim(name, "", func(path string) error { return os.Mkdir(path, 0o755) })
	if err != nil {
		return failed(job.Plan, fmt.Errorf("making the trial's folder: %w", err))
	}
	if watcher.OnFolder != nil {
		watcher.OnFolder(q.Out.Path(dir))
	}
	done, err := worker.run(ctx, assignment{Job: job, Settings: q.Settings, Dir: dir, Path: q.Out.Path(dir)}, watcher)
	if done.Dir == "" {
		_ = scratch.RemoveAll(q.Out.Path(dir)) // the trial's error says more than this one would
	}
	return done, err
}

// Stop ends the workers and their clusters, once no job runs. Another job would get new ones.
func (q *Queue) Stop() error {
	problems := make([]error, len(q.slots))
	var stopping sync.WaitGroup
	for i, s := range q.slots {
		stopping.Go(func() { problems[i] = s.stop() })
	}
	stopping.Wait()
	return errors.Join(problems...)
}
