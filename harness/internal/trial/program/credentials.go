package program

import (
	"context"
	"fmt"
)

// RenewTokens gives the program new tokens, in each of its pods, and returns the old ones.
func (p *Program) RenewTokens(ctx context.Context) (old []string, err error) {
	for _, at := range p.allPlaces() {
		if at.volumes == nil {
			continue
		}
		replaced, err := at.volumes.RenewTokens(ctx)
		if err != nil {
			return nil, err
		}
		old = append(old, replaced...)
	}
	return old, nil
}

// RenewRoots gives the program the CAs that the trial now has, for the fault with that number. A pod needs nothing, since
// it takes them from kube-root-ca.crt.
func (p *Program) RenewRoots(fault int) error {
	if p.launcher == nil {
		return nil
	}
	return p.launcher.renewRoots(fault)
}

// Breakage is a way in which a kubeconfig is broken.
type Breakage struct {
	How string
	// Handed is called whenever the running program is left with the broken kubeconfig.
	Handed func()
}

// BreakKubeconfig breaks the kubeconfig from now on, or with nil mends it.
func (p *Program) BreakKubeconfig(breakage *Breakage) error {
	if p.launcher == nil {
		return p.lacksKubeconfig()
	}
	return p.launcher.breakKubeconfig(breakage)
}

func (p *Program) lacksKubeconfig() error { return fmt.Errorf("%s has no kubeconfig to break", p.Name) }
