package program

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/host/pki"
	"github.com/tardy/tardy/harness/scenario"
)

// kubeconfig is at the default place in the program's home, so that it is found with or without KUBECONFIG.
func (l *local) kubeconfig() string { return filepath.Join(l.home, ".kube", "config") }

func (l *local) breakKubeconfig(breakage *Breakage) error {
	l.program.update(func() { l.broken = breakage })
	return l.updateKubeconfig()
}

func (l *local) renewRoots(int) error {
	_, err := l.volumes.Add(l.accountFiles)
	return errors.Join(err, l.updateKubeconfig())
}

// updateKubeconfig leaves it to the next start if the program does not run.
func (l *local) updateKubeconfig() (err error) {
	l.program.update(func() {
		if len(l.program.running) > 0 {
			err = l.writeKubeconfig()
		}
	})
	return err
}

// hasTokenFile is true if a fault is to change the token, since no client looks for a new one in its kubeconfig.
func (l *local) hasTokenFile() bool {
	return slices.ContainsFunc(l.world.Plan.Faults, func(f scenario.Fault) bool { return f.RotateToken == l.program.Name })
}

// writeKubeconfig needs the program's mutex.
func (l *local) writeKubeconfig() error {
	ca := l.world.Roots()
	config := cluster.Kubeconfig{Address: l.program.Listener.Address(), CA: ca, Token: l.token}
	if l.account.Namespace != cluster.SystemNamespace {
		config.Namespace = l.account.Namespace
	}
	if l.hasTokenFile() {
		config.Token = ""
		config.TokenFile = filepath.Join(l.accountFiles.Folder, tokenFile.Path)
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
