package program

import (
	"context"
	"errors"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/trial/world"
	"github.com/tardy/tardy/harness/scenario"
)

// NewControllerManager takes over the cluster's waiting controller manager. The caller must Run it.
func NewControllerManager(w *world.World, managed cluster.Managed, options Options) (*Program, error) {
	p := &Program{Name: scenario.ControllerManager, world: w, prepare: func(context.Context) error { return nil }}
	var err error
	if p.output, err = newOutput(w, p.Name, options); err != nil {
		return nil, err
	}
	p.output.unrecorded = true
	manager, err := managed.ControllerManager(*w.Plan.Cluster.Controllers)
	if err != nil {
		return nil, errors.Join(err, p.output.close())
	}
	context.AfterFunc(w.Context(), manager.Process.Kill) // in case the trial ends before Run
	manager.OnLine.Store(new(p.output.line))
	p.Listener = manager.Listener
	p.start = func() (Running, error) {
		p.start = func() (Running, error) { return manager.Restart() }
		return manager.Process, nil
	}
	return p, nil
}
