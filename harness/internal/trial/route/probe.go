package route

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"regexp"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// Pace returns how long to leave between calls of Certificate, at least. It is not scaled.
func (r *Router) Pace(service object.ID) time.Duration {
	b := r.backends[service]
	if b != nil {
		return b.pace
	}
	return 0
}

// Certificate returns what the Service's backend presents. It finishes the handshake, so the backend logs no error.
func (r *Router) Certificate(ctx context.Context, service object.ID) (*x509.Certificate, error) {
	b := r.backends[service]
	if b == nil {
		return nil, errAway
	}
	ctx, cancel := context.WithTimeout(ctx, r.world.Plan.Scale(5*time.Second))
	defer cancel()
	dialed, err := b.dial(ctx)
	if err != nil {
		return nil, err
	}
	r.mutex.Lock()
	r.probes[dialed.LocalAddr().String()] = true
	r.mutex.Unlock()
	client := tls.Client(dialed, &tls.Config{ServerName: hostsOf(service)[0], InsecureSkipVerify: true}) // the point is to see whatever it presents
	defer client.Close()
	err = client.HandshakeContext(ctx)
	if err != nil {
		return nil, err
	}
	return client.ConnectionState().PeerCertificates[0], nil
}

var loopbackAddress = regexp.MustCompile(`127\.0\.0\.1:\d+`)

// IsAboutProbe reports whether a line of output is about a connection that Certificate made, as a server's complaint
// about a failed handshake is. That is Tardy's doing, and not something that the program has to say.
func (r *Router) IsAboutProbe(line string) bool {
	addresses := loopbackAddress.FindAllString(line, -1)
	if len(addresses) == 0 {
		return false
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.ContainsFunc(addresses, func(address string) bool { return r.probes[address] })
}
