package program

import (
	"os"
	"path/filepath"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/host/pki"
)

// Breakage is a way in which a kubeconfig is broken.
type Breakage struct {
	How string
	// Handed is called whenever the running program is left with the broken kubeconfig.
	Handed func()
}

// kubeconfig is at the default place in the program's home, so that it is found with or without KUBECONFIG.
func (s *sandbox) kubeconfig() string { return filepath.Join(s.home, ".kube", "config") }

// BreakKubeconfig breaks the kubeconfig from now on, or with nil mends it.
func (p *Program) BreakKubeconfig(breakage *Breakage) (err error) {
	p.update(func() {
		if p.sandbox.broken = breakage; p.running != nil {
			err = p.writeKubeconfig()
		}
	})
	return err
}

func (p *Program) writeKubeconfig() error {
	box := p.sandbox
	ca, _ := p.world.Cluster.Certificates()
	config := cluster.Kubeconfig{Address: p.Listener.Address(), CA: ca, Token: box.token}
	if box.account.Namespace != cluster.SystemNamespace {
		config.Namespace = box.account.Namespace
	}
	if box.broken != nil {
		defer box.broken.Handed()
		switch box.broken.How {
		case "missing":
			return os.RemoveAll(box.kubeconfig())
		case "malformed-ca":
			config.CA = ca[:len(ca)/2]
		case "wrong-ca":
			config.CA = pki.NewCA("another-cluster").Cert
		case "unauthorized":
			config.Token = "revoked"
		}
	}
	content, err := config.YAML()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(box.kubeconfig()), 0o700)
	}
	if err == nil {
		err = os.WriteFile(box.kubeconfig()+".new", content, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(box.kubeconfig()+".new", box.kubeconfig())
}

// accountFolder is where rest.InClusterConfig and its like look.
const accountFolder = "/var/run/secrets/kubernetes.io/serviceaccount"

func (s *sandbox) accountFiles() string { return filepath.Join(filepath.Dir(s.home), "serviceaccount") }

func (p *Program) writeAccountFiles() error {
	box := p.sandbox
	if box.remap == nil {
		return nil
	}
	ca, _ := p.world.Cluster.Certificates()
	return swap(box.accountFiles(), nil, map[string][]byte{"token": []byte(box.token), "ca.crt": ca, "namespace": []byte(box.account.Namespace)})
}
