package harness

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
)

// job is a trial that is still to be run.
type job struct {
	*run.Subject
	seed int64
	// again is the arguments that run it again.
	again func() []string
}

// runAll shares the jobs out among the workers. The first error ends them all.
func (s *session) runAll(ctx context.Context, jobs []job) error {
	if s.hire(len(jobs)); len(s.workers) > 1 {
		s.progress(fmt.Sprintf("starting %d control planes", len(s.workers)), "")
	} else if len(s.workers) == 1 {
		s.progress("starting the control plane", "")
	}
	trials := make([]Trial, len(jobs))
	var next, finished atomic.Int64
	group, working := errgroup.WithContext(ctx)
	for _, worker := range s.workers {
		group.Go(func() (err error) {
			for i := int(next.Add(1)) - 1; i < len(jobs) && working.Err() == nil && err == nil; i = int(next.Add(1)) - 1 {
				trials[i], err = s.runJob(working, worker, jobs[i], int(next.Load()) >= len(jobs), &finished)
			}
			return err
		})
	}
	err := group.Wait()
	s.result.Trials = slices.DeleteFunc(trials, func(t Trial) bool { return t.Verdict == "" })
	return cmp.Or(context.Cause(ctx), err)
}

func (s *session) runJob(ctx context.Context, worker *run.Worker, j job, last bool, finished *atomic.Int64) (Trial, error) {
	next, err := j.Job(ctx, worker, j.seed)
	if err != nil {
		return Trial{}, err
	}
	next.Last, next.OnEvent = last, func(event trace.Event) {
		doing := timeline.Describe(event)
		if event.Type == trace.Header {
			doing = "setting up"
		}
		switch {
		case doing == "":
		case s.result.Planned == 1:
			s.progress("running 1 trial", doing)
		default:
			s.progress(fmt.Sprintf("running %d trials", s.result.Planned), fmt.Sprintf("%d done; %s seed %d: %s", finished.Load(), j.Name, j.seed, doing))
		}
	}
	done, err := worker.Run(ctx, next)
	if err != nil && ctx.Err() != nil {
		return Trial{}, nil // cut short by an interrupt or by another worker's error, so it has no verdict
	}
	if done.Again = s.command(j.again()...); done.Dir != "" {
		err = cmp.Or(err, s.Out.SaveTrial(s.result.Run, s.result.Planned, done.Trial))
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if finished.Add(1); s.options.OnTrial != nil {
		s.options.OnTrial(done.Trial)
	}
	return done.Trial, err
}
