package embedded

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// maxParking keeps a spare from being used after its first request could have timed out, which takes 32 s.
const maxParking = 20 * time.Second

// managerEnvironment gives it one thread, so that its start wastes less on waking others.
var managerEnvironment = append([]string{"GOMAXPROCS=1"}, serverEnvironment...)

// spareManager is the next trial's controller manager, started early to hide the time that it takes to load.
// Each trial needs a new one: left running, it writes what it remembers into the restored cluster.
type spareManager struct {
	*cluster.ControllerManager
	controllers []string
	started     time.Time
}

func (s *spareManager) discard() {
	if s != nil && s.ControllerManager != nil {
		s.Process.Kill()
		s.Listener.Close()
		s.ControllerManager = nil
	}
}

func (s *spareManager) fits(controllers []string) bool {
	if s == nil || s.ControllerManager == nil || !slices.Equal(s.controllers, controllers) || time.Since(s.started) > maxParking {
		return false
	}
	select {
	case <-s.Process.Done():
		return false
	default:
		return true
	}
}

// ControllerManager implements cluster.Controllers.
func (c *Cluster) ControllerManager(controllers []string) (*cluster.ControllerManager, error) {
	if !c.spare.fits(controllers) {
		err := c.Prepare(controllers)
		if err != nil {
			return nil, err
		}
	}
	manager := c.spare.ControllerManager
	c.spare = nil
	return manager, nil
}

// Prepare implements cluster.Controllers.
func (c *Cluster) Prepare(controllers []string) error {
	c.spare.discard()
	listener, err := proxy.Listen(proxy.Loopback, c.API.Config, c.Serving.TLS())
	if err != nil {
		return err
	}
	// The file is named for the port, since the trial's manager may be restarted while the spare waits.
	kubeconfig := c.path("manager-" + strings.ReplaceAll(listener.Address(), ":", "-"))
	manager := &cluster.ControllerManager{Listener: listener, RootsFile: kubeconfig + ".crt"}
	onLine := func(line string) {
		take := manager.OnLine.Load()
		if take != nil {
			(*take)(line)
		}
	}
	manager.Restart = func() (*process.Process, error) {
		starter := c.keeper.Starter(wire.Follower)
		return process.Start(process.Spec{Path: c.binaries.Path(assets.ControllerManager), Env: managerEnvironment, OnLine: onLine, Starter: starter, Args: []string{
			"--kubeconfig=" + kubeconfig, "--controllers=" + strings.Join(controllers, ","),
			"--leader-elect=false", "--secure-port=0", "--kube-api-qps=2000", "--kube-api-burst=2000",
			"--root-ca-file=" + manager.RootsFile, "--service-account-private-key-file=" + c.path("accounts.key"),
			"--flex-volume-plugin-dir=" + c.path("plugins"),
		}})
	}
	content, err := cluster.Kubeconfig{Address: listener.Address(), CA: c.CA.Cert, Token: c.managerToken}.YAML()
	if err == nil {
		err = os.WriteFile(kubeconfig, content, 0o600)
	}
	if err == nil {
		err = os.WriteFile(manager.RootsFile, c.CA.Cert, 0o600)
	}
	if err == nil {
		manager.Process, err = manager.Restart()
	}
	if err != nil {
		listener.Close()
		return fmt.Errorf("cannot start %s: %w", assets.ControllerManager, err)
	}
	c.spare = &spareManager{manager, controllers, time.Now()}
	return nil
}
