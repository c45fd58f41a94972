package container

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"
)

// The size of a TCP header without options, the place of its flags, and three of those.
const (
	tcpHeader = 20
	tcpFlags  = 13
	tcpSYN    = 0x02
	tcpRST    = 0x04
	tcpACK    = 0x10
)

// Refuse has one of the node's listeners refuse connections until stop is called, and calls before ahead of each refusal.
// The kernel's own refusal could be seen only after the pod has acted on it. So the listener drops what it is sent, and
// a raw socket, which gets a copy, answers as the kernel would.
func (n *Node) Refuse(listener net.Listener, before func(from netip.Addr)) (stop func(), err error) {
	address := netip.MustParseAddrPort(listener.Addr().String())
	segments, err := n.rawSocket(address.Addr())
	if err != nil {
		return nil, fmt.Errorf("watching for connections to %s: %w", address, err)
	}
	dropAll := &unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}}
	err = control(listener, func(socket int) error {
		return unix.SetsockoptSockFprog(socket, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, dropAll)
	})
	if err != nil {
		return nil, errors.Join(err, segments.Close())
	}
	go refuseEach(segments, address, before)
	return func() {
		_ = segments.Close()
		_ = control(listener, func(socket int) error { return unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_DETACH_FILTER, 0) }) // it may be closed
	}, nil
}

func (n *Node) rawSocket(host netip.Addr) (net.PacketConn, error) {
	socket, err := socketOf(n.control, unix.SOCK_RAW)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	err = unix.Bind(int(socket.Fd()), &unix.SockaddrInet4{Addr: host.As4()})
	if err != nil {
		return nil, err
	}
	return net.FilePacketConn(socket)
}

func control(listener net.Listener, set func(socket int) error) error {
	raw, err := listener.(*net.TCPListener).SyscallConn()
	if err != nil {
		return err
	}
	controlErr := raw.Control(func(socket uintptr) { err = set(int(socket)) })
	return errors.Join(controlErr, err)
}

func refuseEach(segments net.PacketConn, address netip.AddrPort, before func(from netip.Addr)) {
	segment := make([]byte, 128)
	for {
		length, sender, err := segments.ReadFrom(segment)
		if err != nil {
			return
		}
		if length >= tcpHeader && segment[tcpFlags]&(tcpSYN|tcpACK) == tcpSYN && binary.BigEndian.Uint16(segment[2:]) == address.Port() {
			from := netip.MustParseAddr(sender.String())
			before(from)
			_, _ = segments.WriteTo(resetFor(segment, address.Addr(), from), sender) // otherwise the pod sends its SYN again
		}
	}
}

// resetFor returns the segment that refuses a SYN.
func resetFor(syn []byte, from, to netip.Addr) []byte {
	reset := make([]byte, tcpHeader)
	copy(reset, slices.Concat(syn[2:4], syn[:2])) // the ports
	binary.BigEndian.PutUint32(reset[8:], binary.BigEndian.Uint32(syn[4:])+1)
	reset[12] = tcpHeader / 4 << 4
	reset[tcpFlags] = tcpRST | tcpACK
	var sum uint32
	for word := range slices.Chunk(slices.Concat(from.AsSlice(), to.AsSlice(), []byte{0, unix.IPPROTO_TCP, 0, tcpHeader}, reset), 2) {
		sum += uint32(binary.BigEndian.Uint16(word))
		sum = sum&0xffff + sum>>16
	}
	binary.BigEndian.PutUint16(reset[16:], ^uint16(sum))
	return reset
}
