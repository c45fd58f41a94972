package program

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/host/pki"
	"github.com/tardy/tardy/harness/internal/host/volume"
)

// Breakage is a way in which a kubeconfig is broken.
type Breakage struct {
	How string
	// Handed is called whenever the running program is left with the broken kubeconfig.
	Handed func()
}

// kubeconfig is at the default place in the program's home, so that it is found with or without KUBECONFIG.
func (l *Local) kubeconfig() string { return filepath.Join(l.home, ".kube", "config") }

// BreakKubeconfig breaks the kubeconfig from now on, or with nil mends it.
func (p *Program) BreakKubeconfig(breakage *Breakage) (err error) {
	local, hasOne := p.launcher.(*Local)
	if !hasOne {
		return fmt.Errorf("%s has no kubeconfig to break", p.Name)
	}
	p.update(func() {
		local.broken = breakage
		if len(p.running) > 0 {
			err = local.writeKubeconfig()
		}
	})
	return err
}

func (l *Local) writeKubeconfig() error {
	ca := l.world.Roots()
	config := cluster.Kubeconfig{Address: l.program.Listener.Address(), CA: ca, Token: l.token}
	if l.account.Namespace != cluster.SystemNamespace {
		config.Namespace = l.account.Namespace
	}
	if l.hasTokenFile() {
		config.Token = ""
		config.TokenFile = filepath.Join(l.accountFiles(), "token")
	}
	if l.broken != nil {
		defer l.broken.Handed()
		switch l.broken.How {
		case "missing":
			return os.RemoveAll(l.kubeconfig())
		case "malformed-ca":
			config.CA = ca[:len(ca)/2]
		case "wrong-ca":
			config.CA = pki.NewCA("another-cluster").Cert
		case "unauthorized":
			config.Token = "revoked"
			config.TokenFile = ""
		}
	}
	content, err := config.YAML()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(l.kubeconfig()), 0o700)
	}
	if err == nil {
		err = os.WriteFile(l.kubeconfig()+".new", content, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(l.kubeconfig()+".new", l.kubeconfig())
}

// accountFolder is where rest.InClusterConfig and its like look.
const accountFolder = "/var/run/secrets/kubernetes.io/serviceaccount"

func (l *Local) accountFiles() string { return filepath.Join(filepath.Dir(l.home), "serviceaccount") }

func (l *Local) writeAccountFiles() error {
	if l.remap == nil && !l.hasTokenFile() {
		return nil
	}
	return volume.Write(l.accountFiles(), volume.Plain(map[string][]byte{"token": []byte(l.token), "ca.crt": l.world.Roots(), "namespace": []byte(l.account.Namespace)}))
}
