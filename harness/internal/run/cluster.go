package run

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/host/skip"
	"github.com/tardy/tardy/harness/internal/plan"
)

type binaries struct {
	assets.Set
	// note says that they are not of the version that was asked for.
	note string
}

// Prepare checks that the plan's cluster can be had and fetches its binaries, so that no trial has to wait for that.
func (r *Runner) Prepare(ctx context.Context, p *plan.Plan) error {
	err := drivers[p.Cluster.Type].check(ctx, r)
	if err != nil {
		return err
	}
	if p.Skips() && skip.Available() != nil {
		return p.Errorf("clock", "the clock cannot skip on this machine: %v; use --clock real", skip.Available())
	}
	_, err = r.kubectl(ctx, p)
	return err
}

func (r *Runner) fetch(ctx context.Context, version string) (binaries, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	found, have := r.binaries[version]
	if have {
		return found, nil
	}
	set, err := assets.Ensure(ctx, version, r.OnProgress)
	if err != nil {
		return binaries{}, err
	}
	found.Set = set
	if set.Given {
		actual, err := assets.Version(ctx, set)
		if err == nil && actual != version {
			found.note = fmt.Sprintf("the server in %s is version %s, not the plan's %s", found.Origin, actual, version)
		}
	}
	if r.binaries == nil {
		r.binaries = map[string]binaries{}
	}
	r.binaries[version] = found
	return found, nil
}

// kubectl spares a cluster that has servers of its own their download, and that of kubectl if the user has one.
func (r *Runner) kubectl(ctx context.Context, p *plan.Plan) (string, error) {
	if p.Can(capability.ChildProcesses) {
		found, err := r.fetch(ctx, p.Cluster.Kubernetes)
		return found.Path(assets.Kubectl), err
	}
	path, err := exec.LookPath(assets.Kubectl)
	if err == nil && !assets.PrefersOwnKubectl() {
		return path, nil
	}
	return assets.EnsureKubectl(ctx, p.Cluster.Kubernetes, r.OnProgress)
}

func (w *Worker) useCluster(ctx context.Context, p *plan.Plan) error {
	key := fmt.Sprintln(p.Cluster.Type, p.Cluster.Kubernetes, p.NodeConfig(), p.RunsPods(), p.Skips())
	if w.cluster != nil && w.key == key && w.cluster.Failure().Err() == nil && !isOld(w.cluster) {
		return nil
	}
	err := w.Stop()
	if err != nil {
		return err
	}
	w.note = ""
	started, err := drivers[p.Cluster.Type].start(ctx, w, p)
	if err != nil {
		return err
	}
	w.cluster = started
	w.key = key
	return nil
}

// oldAge is far from the year for which Tardy's certificates last.
const oldAge = 100 * 24 * time.Hour

func isOld(c cluster.Cluster) bool {
	keeper := c.Access().Keeper
	return keeper != nil && keeper.Skipped() > oldAge
}

// Lacks says why the worker's cluster, now that it has started, cannot carry out the plan. It is nil if it can.
func (w *Worker) Lacks(p *plan.Plan) error {
	if w.Nodes() == nil || p.CallsHost() == "" {
		return nil
	}
	err := w.Nodes().ReachHost()
	if err != nil {
		return p.Errorf(p.CallsHost(), "the %s cluster cannot do this: %v", p.Cluster.Type, err)
	}
	return nil
}

// Cluster returns the cluster of the last trial, or nil.
func (w *Worker) Cluster() cluster.Cluster { return w.cluster }

// Nodes returns those of the last trial's cluster, or nil if it has no real ones.
func (w *Worker) Nodes() cluster.Nodes {
	if w.cluster == nil {
		return nil
	}
	return w.cluster.Access().Nodes
}

// Stop ends the worker's cluster. Another trial would get a new one.
func (w *Worker) Stop() error {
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
