package run

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/embedded"
	"github.com/tardy/tardy/harness/internal/cluster/existing"
	"github.com/tardy/tardy/harness/internal/cluster/kind"
	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/host/skip"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// clusterKey is the same for jobs that can run on the same cluster, one after the other.
func (j Job) clusterKey() string {
	p := j.Plan
	playsKubelet := p.RunsPods() && p.Can(capability.StandInKubelet)
	return fmt.Sprintln(p.Cluster.Type, p.Cluster.Kubernetes, p.NodeConfig(), playsKubelet, j.needsTracer())
}

func (j Job) needsTracer() bool { return j.Plan.Skips() || j.HoldsClock }

// Trials mostly wait, so a core can serve a few. Each control plane takes about 400 MB, and a few trials' time to start.
const (
	workersPerCore  = 3
	maxWorkers      = 16
	trialsPerWorker = 4
)

// WorkersFor returns how many workers are worth starting for that many trials of plans like these.
func WorkersFor(plans []*plan.Plan, trials int) int {
	perCore := workersPerCore
	switch {
	case slices.ContainsFunc(plans, func(p *plan.Plan) bool { return plan.FixedPorts(&p.Scenario) || !p.Can(capability.ChildProcesses) }):
		return 1
	case !slices.ContainsFunc(plans, func(p *plan.Plan) bool { return !p.Skips() }):
		perCore = 1 // they hardly wait, and a busy machine keeps the clock from skipping
	}
	return max(1, min(perCore*runtime.GOMAXPROCS(0), maxWorkers, trials/trialsPerWorker))
}

// Prepare checks that the plans' clusters can be had and fetches their binaries, so that no trial has to wait for that.
func (q *Queue) Prepare(ctx context.Context, plans []*plan.Plan) error {
	needed := map[string]*plan.Plan{}
	for _, p := range plans {
		needed[Job{Plan: p}.clusterKey()] = p
	}
	for _, p := range needed {
		err := checkCluster(ctx, p, q.Settings)
		if err == nil {
			_, err = findKubectl(ctx, p, q.onProgress)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checkCluster(ctx context.Context, p *plan.Plan, settings Settings) (err error) {
	switch {
	case p.Cluster.Type == scenario.KindCluster:
		err = kind.Available(ctx)
	case p.Cluster.Type == scenario.Existing:
		_, err = existing.Config(settings.Context)
	case p.Skips() && skip.Available() != nil:
		err = p.Errorf("clock", "the clock cannot skip on this machine: %v; use --clock real", skip.Available())
	}
	return err
}

// findKubectl spares a cluster that has servers of its own their download, and that of kubectl if the user has one.
func findKubectl(ctx context.Context, p *plan.Plan, onProgress func(phase, detail string)) (string, error) {
	if p.Can(capability.ChildProcesses) {
		set, err := assets.Ensure(ctx, p.Cluster.Kubernetes, onProgress)
		return set.Path(assets.Kubectl), err
	}
	path, err := exec.LookPath(assets.Kubectl)
	if err == nil && !assets.PrefersOwnKubectl() {
		return path, nil
	}
	return assets.EnsureKubectl(ctx, p.Cluster.Kubernetes, onProgress)
}

func (w *worker) useCluster(ctx context.Context, job Job, settings Settings) error {
	if w.cluster != nil && w.key == job.clusterKey() && w.cluster.Failure().Err() == nil && !isOld(w.cluster) {
		return nil
	}
	err := w.stop()
	if err != nil {
		return err
	}
	w.note = ""
	started, err := w.startCluster(ctx, job, settings)
	if err == nil {
		w.cluster, w.key = started, job.clusterKey()
	}
	return err
}

// oldAge is far from the year for which Tardy's certificates last.
const oldAge = 100 * 24 * time.Hour

func isOld(c cluster.Cluster) bool {
	keeper := c.Access().Keeper
	return keeper != nil && keeper.Skipped() > oldAge
}

// patience limits a real cluster's own waits, before scaling.
const patience = 3 * time.Minute

func (w *worker) startCluster(ctx context.Context, job Job, settings Settings) (cluster.Cluster, error) {
	p := job.Plan
	if p.Cluster.Type == scenario.Embedded {
		return w.startEmbedded(ctx, p, job.needsTracer())
	}
	kubectl, err := findKubectl(ctx, p, w.onProgress)
	if err != nil {
		return nil, err
	}
	if p.Cluster.Type == scenario.Existing {
		return existing.Connect(ctx, existing.Options{Context: settings.Context, Kubectl: kubectl, Patience: p.Scale(patience)})
	}
	options := kind.Options{
		Image: settings.KindImage, DefaultImage: "kindest/node:v" + p.Cluster.Kubernetes, Config: p.NodeConfig(), Kubectl: kubectl, Patience: p.Scale(patience),
		OnProgress: func(step string) { w.onProgress("kind cluster: "+step, "") },
	}
	if settings.Keep {
		options.OnKeep = func(note string) { w.onProgress(note, "") }
	}
	return kind.Start(ctx, options)
}

func (w *worker) startEmbedded(ctx context.Context, p *plan.Plan, skips bool) (cluster.Cluster, error) {
	set, err := assets.Ensure(ctx, p.Cluster.Kubernetes, w.onProgress)
	if err != nil {
		return nil, err
	}
	if set.Given {
		actual, err := assets.Version(ctx, set)
		if err == nil && actual != p.Cluster.Kubernetes {
			w.note = fmt.Sprintf("the server in %s is version %s, not the plan's %s", set.Origin, actual, p.Cluster.Kubernetes)
		}
	}
	started, err := embedded.Start(ctx, set, skips, p.TimeScale)
	if err != nil {
		return nil, err
	}
	process.RemoveAtExit(started.Folder()) // a test binary may exit without stopping its worker
	return started, nil
}
