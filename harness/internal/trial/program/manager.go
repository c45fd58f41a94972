package program

import (
	"context"
	"os"
	"syscall"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// controllerManager launches the cluster's own controller manager, which is started ahead of time and waits at its listener.
type controllerManager struct {
	program *Program
	manager *cluster.ControllerManager
	taken   bool
}

// AddControllerManager returns it as a program that has not started. The caller runs it.
func (r *Registry) AddControllerManager() (*Program, error) {
	return r.add(scenario.ControllerManager, plan.System, object.ID{}, func(p *Program) (launcher, *proxy.Listener, error) {
		manager, err := r.world.Access.Controllers.ControllerManager(*r.world.Plan.Cluster.Controllers)
		if err != nil {
			return nil, nil, err
		}
		context.AfterFunc(r.world.Context(), manager.Process.Kill) // in case the trial ends before it is run
		manager.OnLine.Store(new(p.placeIn("", nil).output.line))
		return &controllerManager{program: p, manager: manager}, manager.Listener, nil
	})
}

func (c *controllerManager) start() (Running, error) {
	if c.taken {
		return c.manager.Restart()
	}
	c.taken = true
	return c.manager.Process, nil
}

// renewRoots restarts it, since it reads the CAs that it publishes only at its start.
func (c *controllerManager) renewRoots(fault int) error {
	err := os.WriteFile(c.manager.RootsFile, c.program.world.Roots(), 0o600)
	for _, run := range c.program.Signal(syscall.SIGKILL, fault, "", func() {}) {
		run.Wait()
		c.program.LetRestart("")
	}
	return err
}

func (c *controllerManager) breakKubeconfig(*Breakage) error { return c.program.lacksKubeconfig() }
func (*controllerManager) prepare(context.Context) error     { return nil }
func (*controllerManager) close()                            {}
