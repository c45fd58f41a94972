package harness

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tardy/tardy/harness/internal/assets"
	"github.com/tardy/tardy/harness/internal/plan"
)

// A control plane takes as long to start as a few trials take to run, so each worker should get at least this many.
const trialsPerWorker = 4

// run is the trials of one call of Run, shared out among workers.
type run struct {
	options  Options
	out      out
	jobs     []job
	binaries map[string]binaries
	next     atomic.Int64

	mutex  sync.Mutex
	trials []Trial
	done   int
}

type binaries struct {
	assets.Set
	// note says that they are not of the version that was asked for.
	note string
}

func (r *run) all(ctx context.Context) error {
	if err := r.fetchBinaries(ctx); err != nil {
		return err
	}
	workers := r.options.Parallel
	if workers == 0 {
		workers = min(2*runtime.GOMAXPROCS(0), 16, max(1, len(r.jobs)/trialsPerWorker))
	}
	if workers = min(workers, len(r.jobs)); workers > 1 {
		r.progress(fmt.Sprintf("starting %d control planes", workers), "")
	} else if workers == 1 {
		r.progress("starting the control plane", "")
	}
	group, working := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error { return (&worker{run: r}).work(working) })
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return context.Cause(ctx)
}

func (r *run) fetchBinaries(ctx context.Context) error {
	r.binaries = map[string]binaries{}
	for _, j := range r.jobs {
		version, err := plan.Kubernetes(j.scenario.Cluster.Kubernetes)
		if _, have := r.binaries[version]; have {
			continue
		}
		var found binaries
		if err == nil {
			found.Set, err = assets.Ensure(ctx, version, r.progress)
		}
		if err != nil {
			return err
		}
		if found.Given {
			if actual, err := assets.Version(ctx, found.Set); err == nil && actual != version {
				found.note = fmt.Sprintf("the server in %s is version %s, not the plan's %s", found.Origin, actual, version)
			}
		}
		r.binaries[version] = found
	}
	return nil
}

func (r *run) progress(phase, detail string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.options.OnProgress != nil {
		r.options.OnProgress(Progress{phase, detail})
	}
}

func (r *run) trialProgress(j job, doing string) {
	r.mutex.Lock()
	detail := fmt.Sprintf("%d done; %s seed %d: %s", r.done, j.scenario.Name, j.seed, doing)
	r.mutex.Unlock()
	phase := fmt.Sprintf("running %d trials", len(r.jobs))
	if len(r.jobs) == 1 {
		phase, detail = "running 1 trial", doing
	}
	r.progress(phase, detail)
}

func (r *run) finished(index int, t Trial) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.trials[index] = t
	if r.done++; r.options.OnTrial != nil {
		r.options.OnTrial(t)
	}
}

func (r *run) result() *Result {
	trials := slices.DeleteFunc(r.trials, func(t Trial) bool { return t.Verdict == "" })
	return &Result{Format: resultFormat, Planned: len(r.jobs), Trials: trials}
}
