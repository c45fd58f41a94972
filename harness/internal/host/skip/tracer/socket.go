//go:build linux && amd64

package tracer

import (
	"encoding/binary"
	"maps"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// connection is a socket that a process has connected, or has sent a datagram from.
type connection struct {
	// peer is the address that it asked for, or zero for a Unix socket.
	peer netip.AddrPort
	// inode tells it from a later file with the same descriptor.
	inode uint64
	// isOutside is set once it is known to lead outside.
	isOutside bool
	// isUnconnected says that it names its peer in each call, and so may get an answer for as long as it is open.
	isUnconnected bool
}

// sendAtOnce turns Nagle's algorithm off. The clock would have to wait for 40 real milliseconds whenever that held data back.
func sendAtOnce(socket int) { _ = unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1) } // it need not be TCP

func inodeOf(descriptor int) uint64 {
	var info unix.Stat_t
	_ = unix.Fstat(descriptor, &info) // it is open
	return info.Ino
}

func portOf(socket int) uint16 {
	address, _ := syscall.Getsockname(socket) // it need not be a socket
	return wire.AddressOf(address).Port()
}

func isStream(socket int) bool {
	kind, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_TYPE) // it need not be a socket
	return kind == unix.SOCK_STREAM
}

// listen waits for the call's end, before which a socket that was not bound has no port.
func (t *tracer) listen(c *call) {
	t.withArgument(c, sendAtOnce)
	c.onReturn = func(int64) {
		t.withArgument(c, func(socket int) { c.process.ports[portOf(socket)] = true })
	}
}

func (t *tracer) accept(c *call) {
	var port uint16
	t.withArgument(c, func(socket int) { port = portOf(socket) })
	c.onReturn = func(result int64) {
		if result >= 0 && port != 0 {
			t.expectConnection(c.thread, port)
		}
	}
}

func (t *tracer) connect(c *call) {
	peer := c.process.loadAddress(c.args[1])
	t.withArgument(c, func(socket int) {
		sendAtOnce(socket)
		if peer.IsValid() && isStream(socket) {
			t.expectConnection(c.thread, peer.Port())
		}
		if t.hasWayOut(c) {
			c.process.connections[c.descriptor()] = &connection{peer: peer, inode: inodeOf(socket)}
		}
	})
}

// sendto finds a question to another machine or to a name server, which some resolvers send without a connect.
func (t *tracer) sendto(c *call) {
	const nameServer = 53
	peer := c.process.loadAddress(c.args[4])
	if !peer.IsValid() || peer.Addr().IsLoopback() && peer.Port() != nameServer || !t.hasWayOut(c) {
		return
	}
	t.withArgument(c, func(socket int) {
		known := c.process.connections[c.descriptor()]
		if known == nil || known.inode != inodeOf(socket) {
			c.process.connections[c.descriptor()] = &connection{peer: peer, inode: inodeOf(socket), isUnconnected: true}
		}
	})
}

// hasWayOut is false in a pod, whose network leads nowhere else, and for the servers, which call nobody outside.
func (t *tracer) hasWayOut(c *call) bool {
	return c.process.role == wire.Program && t.networks.byName[networkOf(c.id)] == t.networks.machine
}

// loadAddress reads a struct sockaddr. It returns zero for any but an Internet address.
func (p *process) loadAddress(at uint64) netip.AddrPort {
	var raw [unix.SizeofSockaddrInet6]byte
	_, _ = p.memory.readAt(raw[:], int64(at)) // a shorter address may be at the end of the memory
	port := binary.BigEndian.Uint16(raw[2:])
	switch binary.NativeEndian.Uint16(raw[:]) {
	case unix.AF_INET:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), port)
	case unix.AF_INET6:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])).Unmap(), port)
	}
	return netip.AddrPort{}
}

// talksOutside reports whether the process has a connection to something that is not on the clock. It is called while
// all are asleep, so a connection that is still there is not about to be refused. It forgets the others.
func (t *tracer) talksOutside(p *process) bool {
	maps.DeleteFunc(p.connections, func(descriptor int, c *connection) bool {
		isOpen := false
		_ = withFile(p.id, descriptor, func(socket int) { // it may have been closed
			isOpen = inodeOf(socket) == c.inode && (c.isUnconnected || isConnected(socket)) && (c.isOutside || !t.isInside(socket, c.peer))
		})
		if isOpen && !c.isOutside {
			c.isOutside = true
			t.notef("the clock kept its real pace while %s had a connection to %s, which is outside the trial", p.name(), c)
		}
		return !isOpen
	})
	return len(p.connections) > 0
}

func (c *connection) String() string {
	if c.peer.IsValid() {
		return c.peer.String()
	}
	return "a Unix socket"
}

// isConnected is also true while TCP is connecting.
func isConnected(socket int) bool {
	info, err := unix.GetsockoptTCPInfo(socket, unix.IPPROTO_TCP, unix.TCP_INFO)
	if err == nil {
		return info.State != unix.BPF_TCP_CLOSE && info.State != unix.BPF_TCP_CLOSE_WAIT
	}
	_, err = unix.Getpeername(socket)
	return err == nil
}

func (t *tracer) isInside(socket int, peer netip.AddrPort) bool {
	if !peer.IsValid() {
		owner, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
		// Netlink's peer is the kernel, and nobody waits for that of a datagram socket, such as a log's.
		return err != nil || owner.Pid == 0 || int(owner.Pid) == t.tardy || t.processes[int(owner.Pid)] != nil
	}
	if !peer.Addr().IsLoopback() && !peer.Addr().IsUnspecified() {
		return false
	}
	for _, p := range t.processes {
		if p.ports[peer.Port()] {
			return true
		}
	}
	return t.ask(wire.Question{Kind: wire.OwnsPort, Port: peer.Port()})
}
