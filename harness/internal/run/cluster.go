package run

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"time"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/embedded"
	"github.com/tardy/tardy/harness/internal/cluster/existing"
	"github.com/tardy/tardy/harness/internal/cluster/kind"
	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// patience limits a real cluster's own waits, before scaling.
const patience = 3 * time.Minute

type binaries struct {
	assets.Set
	// note says that they are not of the version that was asked for.
	note string
}

// Prepare checks that the plan's cluster can be had and fetches its binaries, so that no trial has to wait for that.
func (r *Runner) Prepare(ctx context.Context, p *plan.Plan) error {
	var err error
	switch p.Cluster.Type {
	case scenario.KindCluster:
		err = kind.Available(ctx)
	case scenario.Existing:
		_, err = existing.Config(r.Context)
	}
	if err == nil {
		_, err = r.kubectl(ctx, p)
	}
	return err
}

func (r *Runner) fetch(ctx context.Context, version string) (found binaries, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if found, have := r.binaries[version]; have {
		return found, nil
	}
	if found.Set, err = assets.Ensure(ctx, version, r.OnProgress); err != nil {
		return found, err
	}
	if found.Given {
		if actual, err := assets.Version(ctx, found.Set); err == nil && actual != version {
			found.note = fmt.Sprintf("the server in %s is version %s, not the plan's %s", found.Origin, actual, version)
		}
	}
	if r.binaries == nil {
		r.binaries = map[string]binaries{}
	}
	r.binaries[version] = found
	return found, nil
}

// kubectl spares a cluster that has servers of its own the download, if the user has a kubectl.
func (r *Runner) kubectl(ctx context.Context, p *plan.Plan) (string, error) {
	if path, err := exec.LookPath(assets.Kubectl); err == nil && p.Cluster.Type != scenario.Embedded {
		return path, nil
	}
	found, err := r.fetch(ctx, p.Cluster.Kubernetes)
	return found.Path(assets.Kubectl), err
}

func (w *Worker) useCluster(ctx context.Context, p *plan.Plan) error {
	config := ""
	if p.Cluster.Type == scenario.KindCluster && p.Cluster.Config != "" {
		config = p.Path(p.Cluster.Config)
	}
	key := fmt.Sprintln(p.Cluster.Type, p.Cluster.Kubernetes, config)
	if w.cluster != nil && w.key == key && w.cluster.Failure().Err() == nil {
		return nil
	}
	kubectl, err := w.kubectl(ctx, p)
	if err = cmp.Or(err, w.Stop()); err != nil {
		return err
	}
	var started cluster.Cluster
	switch w.note = ""; p.Cluster.Type {
	case scenario.KindCluster:
		options := kind.Options{
			Image: w.KindImage, DefaultImage: "kindest/node:v" + p.Cluster.Kubernetes, Config: config, Kubectl: kubectl, Patience: p.Scale(patience),
			OnProgress: func(step string) { w.OnProgress("kind cluster: "+step, "") },
		}
		if w.Keep {
			options.OnKeep = func(note string) { w.OnProgress(note, "") }
		}
		started, err = kind.Start(ctx, options)
	case scenario.Existing:
		started, err = existing.Connect(ctx, existing.Options{Context: w.Context, Kubectl: kubectl, Patience: p.Scale(patience)})
	default:
		found, _ := w.fetch(ctx, p.Cluster.Kubernetes) // as kubectl has
		started, err = w.startEmbedded(ctx, found.Set)
		w.note = found.note
	}
	if err == nil {
		w.cluster, w.key = started, key
	}
	return err
}

func (w *Worker) startEmbedded(ctx context.Context, set assets.Set) (cluster.Cluster, error) {
	started, err := embedded.Start(ctx, set)
	if err == nil && w.Unattended {
		process.RemoveAtExit(started.Folder())
	}
	return started, err
}

// Cluster returns the cluster of the last trial, or nil.
func (w *Worker) Cluster() cluster.Cluster { return w.cluster }

// Stop ends the worker's cluster. Another trial would get a new one.
func (w *Worker) Stop() error {
	if w.cluster == nil {
		return nil
	}
	defer func() { w.cluster = nil }()
	return w.cluster.Stop()
}
