package program

import (
	"context"
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/tardy/tardy/harness/scenario"
)

// hasTokenFile is true if a fault is to change the token, since no client looks for a new one in its kubeconfig.
func (l *Local) hasTokenFile() bool {
	return slices.ContainsFunc(l.world.Plan.Faults, func(f scenario.Fault) bool { return f.RotateToken == l.program.Name })
}

// writeCredentials needs the program's mutex.
func (l *Local) writeCredentials() error {
	err := l.writeAccountFiles()
	if err != nil {
		return fmt.Errorf("writing the service account's files of %s: %w", l.program.Name, err)
	}
	err = l.writeKubeconfig()
	if err != nil {
		return fmt.Errorf("writing the kubeconfig of %s: %w", l.program.Name, err)
	}
	return nil
}

// RenewToken gives a program on this machine a new token, and returns the old one. It leaves any other alone.
func (p *Program) RenewToken(ctx context.Context) (old []string, err error) {
	local, isLocal := p.launcher.(*Local)
	if !isLocal {
		return nil, nil
	}
	p.update(func() { old = []string{local.token} })
	token, err := p.world.Client.OtherToken(ctx, old[0], local.account, nil, nil)
	if err != nil {
		return nil, err
	}
	p.world.Trace.Secrets.Add([]byte(token))
	p.update(func() {
		local.token = token
		err = local.writeCredentials()
	})
	return old, err
}

// RenewRoots gives the program the CAs that the trial now has. A pod takes them from kube-root-ca.crt, which the
// controller manager publishes. That reads them only at its start, so it is restarted, for the fault with that number.
func (p *Program) RenewRoots(fault int) (err error) {
	switch launcher := p.launcher.(type) {
	case *Local:
		p.update(func() {
			if len(p.running) > 0 {
				err = launcher.writeCredentials()
			}
		})
	case *ControllerManager:
		err = os.WriteFile(launcher.manager.RootsFile, p.world.Roots(), 0o600)
		runs := p.Signal(syscall.SIGKILL, fault, func() {})
		for _, run := range runs {
			run.Wait()
			p.LetRestart()
		}
	}
	return err
}
