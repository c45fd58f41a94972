package fault

import (
	"bytes"
	"context"
	"crypto/tls"
	"slices"
	"sync/atomic"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/pki"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

// rotateCA replaces the cluster's CA in the two steps that an administrator takes: first everybody is told to trust a
// second one, and then the server's certificate moves to that.
type rotateCA struct {
	*fault
	certificate tls.Certificate
	moved       atomic.Bool
}

func newRotateCA(f *fault) (effect, error) {
	r := &rotateCA{fault: f}
	f.Programs.OnJoin(func(p *program.Program) {
		if r.moved.Load() {
			p.Listener.Present(r.certificate)
		}
	})
	return r, nil
}

func (r *rotateCA) begin(ctx context.Context) (string, error) {
	r.announce("the cluster gains a new CA")
	_, old := r.World.Cluster.Certificates()
	ca := pki.NewCA("tardy-next-ca")
	r.certificate = ca.Issue(pki.HostsOf(old.Leaf)...).TLS()
	r.World.SetRoots(slices.Concat(r.World.Roots(), ca.Cert))
	for _, p := range r.Programs.All() {
		err := p.RenewRoots(r.number)
		if err != nil {
			return "", err
		}
	}
	r.fired("")
	return "", r.World.Mirror.Await(ctx, func() bool {
		return !slices.ContainsFunc(r.World.Mirror.List(object.ConfigMaps.ID("", "")), func(o *object.Object) bool {
			isLeaving := object.Text(r.World.Mirror.Get(object.Namespaces.ID("", o.GetNamespace())), "status", "phase") != "Active"
			return o.GetName() == plan.RootCA && !isLeaving && !bytes.Contains(object.Files(o)["ca.crt"], ca.Cert)
		})
	})
}

func (r *rotateCA) end(context.Context) (string, error) {
	r.moved.Store(true)
	for _, p := range r.Programs.All() {
		if p.Role != plan.System {
			p.Listener.Present(r.certificate)
		}
	}
	return "the API server's certificate moves to the new CA, and connections are cut", nil
}
