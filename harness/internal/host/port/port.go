// Package port reserves loopback ports for servers that bind them later.
package port

import (
	"fmt"
	"math/rand/v2"
	"net"
)

// The range lies below the ports that Linux and macOS give to outgoing connections, so none of those can take one.
const first, count = 15000, 17000

// Port is a TCP port that no other trial, in this process or another, is given until Release.
type Port struct {
	Number int
	lock   *net.UDPConn
}

// Reserve finds a free port. It holds the UDP port of the same number as a lock, which even a killed process gives back.
func Reserve() (*Port, error) {
	var last error
	for range 200 {
		p := &Port{Number: first + rand.IntN(count)}
		p.lock, last = net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: p.Number})
		if last != nil {
			continue
		}
		// Probing by a connection, because a listening socket could linger in a child that is being forked right now.
		taken, err := net.Dial("tcp", p.Address())
		if err != nil {
			return p, nil //nolint:nilerr // a refusal means that it is free
		}
		last = fmt.Errorf("%s is taken", p.Address())
		_ = taken.Close()
		p.Release()
	}
	return nil, fmt.Errorf("found no free port from %d to %d: %w", first, first+count, last)
}

// Address returns host:port.
func (p *Port) Address() string { return fmt.Sprintf("127.0.0.1:%d", p.Number) }

// Release gives the port back.
func (p *Port) Release() { _ = p.lock.Close() }
