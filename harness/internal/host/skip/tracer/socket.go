//go:build linux && amd64

package tracer

import (
	"encoding/binary"
	"maps"
	"net/netip"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// connection is a socket that a process has connected.
type connection struct {
	// peer is the address that it asked for, or zero for a Unix socket.
	peer netip.AddrPort
	// inode tells it from a later file with the same descriptor.
	inode uint64
	// isOutside is set once it is known to lead outside.
	isOutside bool
}

// sendAtOnce turns Nagle's algorithm off. Data that it holds back waits for a timer in the kernel, unseen by the tracer.
func sendAtOnce(socket int) { _ = unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1) } // it need not be TCP

func inodeOf(descriptor int) uint64 {
	var info unix.Stat_t
	_ = unix.Fstat(descriptor, &info) // it is open
	return info.Ino
}

func (t *tracer) listen(c *call) {
	err := c.process.withFile(int(int32(c.args[0])), func(socket int) {
		sendAtOnce(socket)
		address, _ := syscall.Getsockname(socket) // listen is about to fail too
		c.process.ports[wire.AddressOf(address).Port()] = true
	})
	t.checkFileAccess(c.process, err)
}

func (t *tracer) connect(c *call) {
	descriptor := int(int32(c.args[0]))
	err := c.process.withFile(descriptor, func(socket int) {
		sendAtOnce(socket)
		// A pod's network has no way out.
		if c.process.role == wire.Program && networkOf(c.id) == networkOf(os.Getpid()) {
			c.process.connections[descriptor] = &connection{peer: c.process.loadAddress(c.args[1]), inode: inodeOf(socket)}
		}
	})
	t.checkFileAccess(c.process, err)
}

func networkOf(tid int) string {
	name, _ := os.Readlink(procPath(tid, "ns/net")) // the thread may have been killed
	return name
}

// loadAddress reads a struct sockaddr. It returns zero for any but an Internet address.
func (p *process) loadAddress(at uint64) netip.AddrPort {
	var raw [unix.SizeofSockaddrInet6]byte
	_, _ = p.memory.ReadAt(raw[:], int64(at)) // a shorter address may be at the end of the memory
	port := binary.BigEndian.Uint16(raw[2:])
	switch binary.NativeEndian.Uint16(raw[:]) {
	case unix.AF_INET:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), port)
	case unix.AF_INET6:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])).Unmap(), port)
	}
	return netip.AddrPort{}
}

func (t *tracer) setsockopt(c *call) {
	length, _ := c.process.loadTime(c.args[3], time.Microsecond)
	if int32(c.args[1]) == unix.SOL_SOCKET && int32(c.args[2]) == unix.SO_RCVTIMEO && length > 0 {
		t.cannotFollow(c.process, "has given a socket a timeout of its own (SO_RCVTIMEO)")
	}
}

// talksOutside reports whether the process has a connection to something that is not on the clock. It is called while
// all are asleep, so a connection that is still there is not about to be refused. It forgets the others.
func (t *tracer) talksOutside(p *process) bool {
	maps.DeleteFunc(p.connections, func(descriptor int, c *connection) bool {
		isOpen := false
		_ = p.withFile(descriptor, func(socket int) { // it may have been closed
			isOpen = inodeOf(socket) == c.inode && isConnected(socket) && (c.isOutside || !t.isInside(socket, c.peer))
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
