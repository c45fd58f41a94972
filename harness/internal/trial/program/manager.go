package program

import (
	"context"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// ControllerManager launches the cluster's own controller manager, which is started ahead of time and waits at its listener.
type ControllerManager struct {
	manager *cluster.ControllerManager
	taken   bool
}

// Open implements Launcher.
func (c *ControllerManager) Open(p *Program) (*proxy.Listener, error) {
	var err error
	c.manager, err = p.world.Access.Controllers.ControllerManager(*p.world.Plan.Cluster.Controllers)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(p.world.Context(), c.manager.Process.Kill) // in case the trial ends before it is run
	c.manager.OnLine.Store(new(p.output.line))
	return c.manager.Listener, nil
}

// Prepare implements Launcher.
func (*ControllerManager) Prepare(context.Context) error { return nil }

// Start implements Launcher.
func (c *ControllerManager) Start() (Running, error) {
	if c.taken {
		return c.manager.Restart()
	}
	c.taken = true
	return c.manager.Process, nil
}

// Close implements Launcher.
func (*ControllerManager) Close() {}
