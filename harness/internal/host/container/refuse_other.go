//go:build !linux

package container

import (
	"net"
	"net/netip"
)

// Refuse needs Linux, as a node does.
func (*Node) Refuse(net.Listener, func(netip.Addr)) (stop func(), err error) { return nil, errNotLinux }
