package route

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// servicePort takes the pods' connections to one port of a Service.
type servicePort struct {
	listener net.Listener
	// stopRefusing is nil unless a fault has made the Service unreachable.
	stopRefusing func()
}

// observe keeps a Service's ports open exactly while it leads somewhere, so that otherwise a connection is refused.
func (n *podNetwork) observe(update object.Update) {
	readinessChanged := object.Is(update.Old, "Ready") != object.Is(update.New, "Ready")
	switch {
	case update.ID.Resource == object.Services.Key():
		n.listen(update.ID)
	case update.ID.Resource == object.Pods.Key() && (readinessChanged || object.Text(cmp.Or(update.New, update.Old), "status", "podIP") != ""):
		n.callers.observePod(update.New)
		for _, service := range n.world.Mirror.List(object.Services.ID(update.ID.Namespace, "")) {
			if update.Old != nil && manifest.Selects(service, update.Old.GetLabels()) || update.New != nil && manifest.Selects(service, update.New.GetLabels()) {
				n.listen(object.Services.ID(update.ID.Namespace, service.GetName()))
			}
		}
	}
}

func (n *podNetwork) listen(id object.ID) {
	n.listening.Lock()
	defer n.listening.Unlock()
	service, pods := n.endpoints(id)
	host, err := netip.ParseAddr(service.Spec.ClusterIP)
	leadsSomewhere := err == nil && (len(pods) > 0 || n.backends[id] != nil)
	before := n.listeners[id]
	now := map[netip.AddrPort]*servicePort{}
	for _, port := range service.Spec.Ports {
		address := netip.AddrPortFrom(host, uint16(port.Port))
		if !leadsSomewhere || port.Protocol != corev1.ProtocolTCP {
			continue
		}
		now[address] = before[address]
		delete(before, address)
		if now[address] == nil {
			now[address], err = n.open(id, address)
		}
		if err == nil {
			err = n.refuseIfUnreachable(id, now[address])
		}
		if err != nil {
			n.world.Abort(fmt.Errorf("opening %s for pods: %w", id, err))
			return
		}
	}
	for _, port := range before {
		port.close()
	}
	n.listeners[id] = now
}

func (n *podNetwork) open(id object.ID, address netip.AddrPort) (*servicePort, error) {
	ctx := n.world.Context()
	listener, err := n.node.Listen(ctx, address)
	if err != nil {
		return nil, err
	}
	port := &servicePort{listener: listener}
	forget := context.AfterFunc(ctx, func() {
		n.listening.Lock()
		defer n.listening.Unlock()
		port.close()
	})
	go func() {
		defer forget()
		_ = Relay(listener, func(from netip.Addr) (net.Conn, error) { // until it is closed
			n.recordUse(n.callers.at(ctx, from), trace.UseAddress, id)
			return n.connect(ctx, id, address.Port())
		})
	}()
	return port, nil
}

func (p *servicePort) close() {
	_ = p.listener.Close()
	p.accept()
}

// accept ends the refusals, if there are any.
func (p *servicePort) accept() {
	if p.stopRefusing != nil {
		p.stopRefusing()
		p.stopRefusing = nil
	}
}

func (n *podNetwork) refuseIfUnreachable(id object.ID, port *servicePort) (err error) {
	switch {
	case len(n.unreachableBy(id)) == 0:
		port.accept()
	case port.stopRefusing == nil:
		port.stopRefusing, err = n.node.Refuse(port.listener, func(from netip.Addr) {
			for _, block := range n.unreachableBy(id) {
				block.OnPodRefused(n.callers.at(n.world.Context(), from))
			}
		})
	}
	return err
}
