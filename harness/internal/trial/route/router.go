// Package route connects Services to the programs and pods that serve them, and looks after their certificates.
package route

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/pki"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Router is the trial's service network.
type Router struct {
	world *world.World
	// backends is complete before any program starts.
	backends    map[object.ID]*backend
	reconciling sync.Mutex
	failed      atomic.Int64
	// pods is nil unless pods run.
	pods *podNetwork
	// certificates holds what Tardy issues in cert-manager's place, by the Secret. It is complete before any program starts.
	certificates map[object.ID]certificate
	// lifetimes holds those of the certificates that expire, by the Secret. It too is complete by then.
	lifetimes map[object.ID]time.Duration

	mutex       sync.Mutex
	authorities map[object.ID]*pki.Pair // by Secret
	connections map[*connection]bool
	blocks      map[*Block]bool
	onLookup    []func(Lookup) Answer
	// probes holds the local addresses of the connections by which Tardy has looked at a certificate.
	probes map[string]bool
}

type backend struct {
	operator string
	dial     func(context.Context) (net.Conn, error)
	// pace is the least time between two looks at it.
	pace time.Duration
	// relay is the port at which a cluster with nodes reaches it.
	relay int32
	// secret is empty unless the harness issues the certificate.
	secret object.ID
}

// New returns a router for the plan's serves.
func New(w *world.World) *Router {
	r := &Router{
		world: w, backends: map[object.ID]*backend{}, certificates: map[object.ID]certificate{}, authorities: map[object.ID]*pki.Pair{},
		connections: map[*connection]bool{}, blocks: map[*Block]bool{}, probes: map[string]bool{}, lifetimes: map[object.ID]time.Duration{},
	}
	for _, operator := range w.Plan.Operators {
		for _, serve := range operator.Serves {
			b := &backend{operator: operator.Name, dial: local("127.0.0.1:" + serve.Port), secret: object.Secrets.In(serve.Secret)}
			workload, err := object.ParseName(operator.Workload)
			if err == nil {
				b.dial = func(context.Context) (net.Conn, error) { return r.forward(workload, serve.Port) }
				b.pace = tunnelPace
			}
			r.backends[object.Services.In(serve.Service)] = b
			if serve.Lifetime > 0 {
				r.lifetimes[b.secret] = serve.Lifetime
			}
		}
	}
	return r
}

func local(address string) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", address) }
}

// Start routes the API server's connections, and keeps up what points at the Services until the trial ends.
func (r *Router) Start() error {
	err := r.startRouting()
	if err != nil {
		return err
	}
	if len(r.backends) > 0 || r.pods != nil {
		r.world.Go(r.keepUp)
		r.world.Go(r.hurryAggregator)
	}
	return nil
}

func (r *Router) startRouting() error {
	if !r.world.Plan.Can(capability.RoutesServices) {
		return r.startRelays()
	}
	r.world.Access.RouteServices(r.dial)
	return nil
}

// Stop cuts every connection, so that no request stays waiting for a webhook.
func (r *Router) Stop() {
	if r.world.Plan.Can(capability.RoutesServices) {
		r.world.Access.RouteServices(nil)
	}
	r.Block(&Block{Covers: func(object.ID) bool { return true }})
}

type connection struct {
	net.Conn
	router  *Router
	service object.ID
}

func (c *connection) Close() error {
	c.router.mutex.Lock()
	delete(c.router.connections, c)
	c.router.mutex.Unlock()
	return c.Conn.Close()
}

// CloseWrite tells the backend that nothing more will be sent.
func (c *connection) CloseWrite() error {
	tcp, isTCP := c.Conn.(*net.TCPConn)
	if !isTCP {
		return errors.ErrUnsupported
	}
	return tcp.CloseWrite()
}

// Failed counts the connections to Services that have been refused, or left without an answer.
func (r *Router) Failed() int64 { return r.failed.Load() }

var errAway = errors.New("nothing serves that address")

// dial connects the API server to a Service's address, or to a pod's or the node's.
func (r *Router) dial(ctx context.Context, text string) (net.Conn, error) {
	address, err := netip.ParseAddrPort(text)
	if err != nil {
		return nil, errAway
	}
	err = r.world.Sync(r.world.Context())
	if err != nil {
		return nil, err
	}
	for _, o := range r.world.Mirror.List(object.Services.ID("", "")) {
		if object.Text(o, "spec", "clusterIP") == address.Addr().String() {
			return r.connect(ctx, object.Services.ID(o.GetNamespace(), o.GetName()), address.Port())
		}
	}
	if r.pods == nil {
		return nil, errAway
	}
	return r.pods.node.Dial(ctx, address)
}

// reach connects to what is behind a port of a Service: an operator that serves it, or else one of its Ready pods.
func (r *Router) reach(ctx context.Context, service object.ID, number uint16) (net.Conn, error) {
	switch {
	case r.backends[service] != nil:
		return r.backends[service].dial(ctx)
	case r.pods != nil:
		return r.pods.dial(ctx, service, number)
	}
	return nil, errAway
}

// connect connects the API server or a pod to a Service's backend, unless a fault has taken that away.
func (r *Router) connect(ctx context.Context, service object.ID, number uint16) (net.Conn, error) {
	if r.hang(service) {
		return nil, errAway
	}
	var dialed net.Conn
	err := errAway
	if !r.blocked(service) {
		dialed, err = r.reach(ctx, service, number)
		r.noteUnanswered(err)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	block := r.blockOf(service)
	if block != nil || err != nil {
		r.failed.Add(1)
	}
	if block != nil {
		block.Refused.Add(1)
		if err == nil {
			_ = dialed.Close()
		}
		return nil, errAway
	} else if err != nil {
		return nil, err
	}
	c := &connection{Conn: dialed, router: r, service: service}
	r.connections[c] = true
	delete(r.probes, dialed.LocalAddr().String()) // the port has been given out again
	return c, nil
}
