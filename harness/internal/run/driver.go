package run

import (
	"context"
	"time"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/embedded"
	"github.com/tardy/tardy/harness/internal/cluster/existing"
	"github.com/tardy/tardy/harness/internal/cluster/kind"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// driver is how one type of cluster is checked for and started. Everything else goes by its capabilities.
type driver struct {
	// check reports why the cluster cannot be had, and starts nothing.
	check func(context.Context, *Runner) error
	start func(context.Context, *Worker, *plan.Plan) (cluster.Cluster, error)
}

var drivers = map[string]driver{
	scenario.Embedded:    {func(context.Context, *Runner) error { return nil }, startEmbedded},
	scenario.KindCluster: {func(ctx context.Context, _ *Runner) error { return kind.Available(ctx) }, startKind},
	scenario.Existing:    {checkExisting, connectExisting},
}

// patience limits a real cluster's own waits, before scaling.
const patience = 3 * time.Minute

func startEmbedded(ctx context.Context, w *Worker, p *plan.Plan) (cluster.Cluster, error) {
	found, err := w.fetch(ctx, p.Cluster.Kubernetes)
	if err != nil {
		return nil, err
	}
	started, err := embedded.Start(ctx, found.Set, p.Skips())
	if err != nil {
		return nil, err
	}
	if w.Unattended || p.RunsPods() {
		process.RemoveAtExit(started.Folder())
	}
	w.note = found.note
	return started, nil
}

func startKind(ctx context.Context, w *Worker, p *plan.Plan) (cluster.Cluster, error) {
	kubectl, err := w.kubectl(ctx, p)
	if err != nil {
		return nil, err
	}
	options := kind.Options{
		Image: w.KindImage, DefaultImage: "kindest/node:v" + p.Cluster.Kubernetes, Config: p.NodeConfig(), Kubectl: kubectl, Patience: p.Scale(patience),
		OnProgress: func(step string) { w.OnProgress("kind cluster: "+step, "") },
	}
	if w.Keep {
		options.OnKeep = func(note string) { w.OnProgress(note, "") }
	}
	return kind.Start(ctx, options)
}

func checkExisting(_ context.Context, r *Runner) error {
	_, err := existing.Config(r.Context)
	return err
}

func connectExisting(ctx context.Context, w *Worker, p *plan.Plan) (cluster.Cluster, error) {
	kubectl, err := w.kubectl(ctx, p)
	if err != nil {
		return nil, err
	}
	return existing.Connect(ctx, existing.Options{Context: w.Context, Kubectl: kubectl, Patience: p.Scale(patience)})
}
