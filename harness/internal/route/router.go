// Package route connects Services to the local programs that serve them, and looks after their certificates.
package route

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/object"
	"github.com/tardy/tardy/harness/internal/pki"
	"github.com/tardy/tardy/harness/internal/world"
)

// Router is the trial's service network.
type Router struct {
	world *world.World
	// backends is complete before any program starts.
	backends    map[object.ID]*backend
	reconciling sync.Mutex

	mutex       sync.Mutex
	authorities map[object.ID]*pki.Pair // by Secret
	connections map[*connection]bool
	blocks      map[*Block]bool
}

type backend struct {
	operator string
	address  string
	// secret is empty unless the harness issues the certificate.
	secret object.ID
}

// New returns a router for the plan's serves.
func New(w *world.World) *Router {
	r := &Router{
		world: w, backends: map[object.ID]*backend{}, authorities: map[object.ID]*pki.Pair{},
		connections: map[*connection]bool{}, blocks: map[*Block]bool{},
	}
	for _, operator := range w.Plan.Operators {
		for _, serve := range operator.Serves {
			r.backends[object.Services.In(serve.Service)] = &backend{
				operator: operator.Name, address: "127.0.0.1:" + serve.Port, secret: object.Secrets.In(serve.Secret),
			}
		}
	}
	return r
}

// Start routes the API server's connections, and keeps up what points at the Services until the trial ends.
func (r *Router) Start() {
	r.world.Cluster.RouteServices(r.dial)
	if len(r.backends) > 0 {
		r.world.Go(r.keepUp)
	}
}

// Stop cuts every connection, so that no request stays waiting for a webhook.
func (r *Router) Stop() {
	r.world.Cluster.RouteServices(nil)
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

var errAway = errors.New("nothing serves that address")

func (r *Router) dial(ctx context.Context, address string) (net.Conn, error) {
	ip, _, err := net.SplitHostPort(address)
	if err = errors.Join(err, r.world.Sync(r.world.Context())); err != nil {
		return nil, err
	}
	for service, b := range r.backends {
		if object.Text(r.world.Mirror.Get(service), "spec", "clusterIP") != ip {
			continue
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if block := r.blockOf(service); block != nil {
			block.refused++
			return nil, errAway
		}
		dialed, err := new(net.Dialer).DialContext(ctx, "tcp", b.address)
		if err != nil {
			return nil, err
		}
		c := &connection{Conn: dialed, router: r, service: service}
		r.connections[c] = true
		return c, nil
	}
	return nil, errAway
}

// Block takes backends away from their Services.
type Block struct {
	// Covers says which Services. It is asked at each connection, so it can follow what programs create.
	Covers  func(service object.ID) bool
	refused int
}

func (r *Router) blockOf(service object.ID) *Block {
	for block := range r.blocks {
		if block.Covers(service) {
			return block
		}
	}
	return nil
}

func (r *Router) blocked(service object.ID) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.blockOf(service) != nil
}

// Block cuts the API server's connections to the Services and refuses new ones.
func (r *Router) Block(block *Block) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.blocks[block] = true
	for c := range r.connections {
		if block.Covers(c.service) {
			_ = c.Conn.Close()
		}
	}
}

// Unblock ends a block.
func (r *Router) Unblock(block *Block) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.blocks, block)
}

// Refused returns how many connections the block has refused.
func (r *Router) Refused(block *Block) int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return block.refused
}

// Certificate returns what the Service's backend presents. It finishes the handshake, so the backend logs no error.
func (r *Router) Certificate(ctx context.Context, service object.ID) (*x509.Certificate, error) {
	b := r.backends[service]
	if b == nil {
		return nil, errAway
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var presented *x509.Certificate
	dialer := tls.Dialer{Config: &tls.Config{
		ServerName: hostsOf(service)[0], InsecureSkipVerify: true, // the point is to see whatever it presents
		VerifyConnection: func(state tls.ConnectionState) error {
			presented = state.PeerCertificates[0]
			return nil
		},
	}}
	dialed, err := dialer.DialContext(ctx, "tcp", b.address)
	if err != nil {
		return nil, err
	}
	_ = dialed.Close()
	return presented, nil
}
