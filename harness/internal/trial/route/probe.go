package route

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
)

// Pace returns how long to leave between calls of Certificate, at least. It is not scaled.
func (r *Router) Pace(service object.ID) time.Duration {
	b := r.backends[service]
	if b != nil {
		return b.pace
	} else if r.pods != nil && r.pods.node == nil {
		return tunnelPace
	}
	return 0
}

// Certificate returns what the Service's backend presents. It finishes the handshake, so the backend logs no error.
// Of a pod's ports it takes the one that the API server calls, or else 443, or else the first.
func (r *Router) Certificate(ctx context.Context, service object.ID) (*x509.Certificate, error) {
	var number uint16
	for _, port := range slices.Backward(object.As[corev1.Service](r.world.Mirror.Get(service)).Spec.Ports) {
		if number != 443 {
			number = uint16(port.Port)
		}
	}
	for _, reference := range r.Behind(service) {
		number = uint16(reference.Port)
	}
	chain, err := r.presented(ctx, service, number)
	if err != nil {
		return nil, err
	}
	return chain[0], nil
}

// presented returns the chain of certificates that the backend presents at a port of the Service.
func (r *Router) presented(ctx context.Context, service object.ID, number uint16) ([]*x509.Certificate, error) {
	ctx, cancel := clock.WithTimeout(ctx, r.world.Clock, r.world.Plan.Scale(5*time.Second))
	defer cancel()
	// A dial that is given up may have connected all the same, and the backend's complaint would then count as its own.
	dialing, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(r.world.Plan.Scale(time.Second), stop) })()
	dialed, err := r.reach(dialing, service, number)
	if err != nil {
		return nil, err
	}
	r.noteProbe(dialed)
	client := tls.Client(dialed, &tls.Config{ServerName: hostsOf(service)[0], InsecureSkipVerify: true}) // the point is to see whatever it presents
	defer client.Close()
	err = client.HandshakeContext(ctx)
	if err != nil {
		return nil, err
	}
	return client.ConnectionState().PeerCertificates, nil
}

func (r *Router) noteProbe(dialed net.Conn) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.probes[dialed.LocalAddr().String()] = true
}

// ownAddress matches the addresses that Tardy connects from, to a local program or to a pod.
var ownAddress = regexp.MustCompile(`(127\.0\.0\.1|` + regexp.QuoteMeta(cluster.PlaceholderIP) + `):\d+`)

// IsAboutProbe reports whether a line of output is about a connection that Certificate made, as a server's complaint
// about a failed handshake is. That is Tardy's doing, and not something that the program has to say.
func (r *Router) IsAboutProbe(line string) bool {
	addresses := ownAddress.FindAllString(line, -1)
	if len(addresses) == 0 {
		return false
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.ContainsFunc(addresses, func(address string) bool { return r.probes[address] })
}
