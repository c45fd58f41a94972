//go:build linux && amd64

package tracer

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// This file asks the kernel about TCP sockets, as ss does: see sock_diag(7). The netlink libraries make their own
// socket, and the tracer has to use one that was made in a pod's network.

// ends names a TCP socket within its network.
type ends struct {
	local, remote netip.AddrPort
	device        uint32
}

func (e ends) reversed() ends { return ends{local: e.remote, remote: e.local} }

// tcpSocket is what the kernel says of a TCP socket.
type tcpSocket struct {
	ends
	state uint8
	// unread is what its program has yet to read, and unacknowledged what it has written that the peer has yet to confirm.
	unread, unacknowledged uint32
	// buffered is the memory that the latter takes, of at most sendBuffer.
	buffered, sendBuffer uint32
	// expiresInMs is what is left of its timer.
	expiresInMs uint32
	// info is zero for one that is being set up or is in TIME_WAIT.
	info unix.TCPInfo
}

// The kernel's struct inet_diag_sockid, inet_diag_req and inet_diag_msg. The request is the older of two, which lists
// IPv4 and IPv6 in one pass over the kernel's table.
type (
	diagID struct {
		localPort, remotePort [2]byte
		local, remote         [16]byte
		device                uint32
		cookie                [2]uint32
	}
	diagRequest struct {
		header               unix.NlMsghdr
		family, _, _, extras uint8
		id                   diagID
		states, _            uint32
	}
	diagReply struct {
		family, state, _, _                       uint8
		id                                        diagID
		expiresInMs, unread, unacknowledged, _, _ uint32
	}
)

const (
	getSockets    = 18 // TCPDIAG_GETSOCK
	extraInfo     = 2  // INET_DIAG_INFO
	extraMemory   = 7  // INET_DIAG_SKMEMINFO
	anyCookie     = ^uint32(0)
	largestAnswer = 32 << 10
)

// diag is a netlink socket, which tells of the network in which it was made.
type diag int

func openDiag() (diag, error) {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	return diag(socket), err
}

// list visits the sockets that are in one of the states, which has a bit for each. It takes a large part of a
// millisecond, however few there are.
func (d diag) list(states uint32, visit func(tcpSocket)) error {
	return d.ask(diagRequest{header: unix.NlMsghdr{Flags: unix.NLM_F_DUMP}, states: states}, visit)
}

// find looks one socket up, which takes only a few microseconds.
func (d diag) find(e ends) (found tcpSocket, isThere bool, err error) {
	request := diagRequest{family: unix.AF_INET6, extras: 1<<(extraInfo-1) | 1<<(extraMemory-1)}
	if e.local.Addr().Is4() {
		request.family = unix.AF_INET
	}
	request.id = diagID{device: e.device, cookie: [2]uint32{anyCookie, anyCookie}}
	binary.BigEndian.PutUint16(request.id.localPort[:], e.local.Port())
	binary.BigEndian.PutUint16(request.id.remotePort[:], e.remote.Port())
	copy(request.id.local[:], e.local.Addr().AsSlice())
	copy(request.id.remote[:], e.remote.Addr().AsSlice())
	// Without a connection the kernel answers with the listener that would get its packets.
	err = d.ask(request, func(s tcpSocket) { found, isThere = s, s.state != unix.BPF_TCP_LISTEN })
	if errors.Is(err, unix.ENOENT) {
		err = nil
	}
	return found, isThere, err
}

func bytesOf[T diagRequest | diagReply | unix.TCPInfo](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

// answers is reused, since only the main thread asks.
var answers [largestAnswer]byte

// ask never has to wait, since the kernel answers within the calls.
func (d diag) ask(request diagRequest, visit func(tcpSocket)) error {
	request.header.Len = uint32(unsafe.Sizeof(request))
	request.header.Type = getSockets
	request.header.Flags |= unix.NLM_F_REQUEST
	_, _, errno := unix.RawSyscall(unix.SYS_WRITE, uintptr(d), uintptr(unsafe.Pointer(&request)), unsafe.Sizeof(request))
	for errno == 0 {
		var length uintptr
		length, _, errno = unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(d), uintptr(unsafe.Pointer(&answers)), largestAnswer, unix.MSG_DONTWAIT, 0, 0)
		if errno != 0 {
			break
		}
		messages, err := syscall.ParseNetlinkMessage(answers[:length])
		if err != nil {
			return err
		}
		for _, m := range messages {
			if m.Header.Type == unix.NLMSG_DONE || m.Header.Type == unix.NLMSG_ERROR {
				return errorIn(m.Data)
			}
			visit(parseSocket(m.Data))
			if m.Header.Flags&unix.NLM_F_MULTI == 0 {
				return nil
			}
		}
	}
	return errno
}

func errorIn(data []byte) error {
	code := -int32(binary.NativeEndian.Uint32(data))
	if code == 0 {
		return nil
	}
	return unix.Errno(code)
}

func parseSocket(data []byte) tcpSocket {
	var reply diagReply
	extras := data[copy(bytesOf(&reply), data):]
	address := func(raw [16]byte, port [2]byte) netip.AddrPort {
		ip := netip.AddrFrom16(raw).Unmap()
		if reply.family == unix.AF_INET {
			ip = netip.AddrFrom4([4]byte(raw[:]))
		}
		return netip.AddrPortFrom(ip, binary.BigEndian.Uint16(port[:]))
	}
	s := tcpSocket{
		ends:  ends{address(reply.id.local, reply.id.localPort), address(reply.id.remote, reply.id.remotePort), reply.id.device},
		state: reply.state, unread: reply.unread, unacknowledged: reply.unacknowledged, expiresInMs: reply.expiresInMs,
	}
	for len(extras) >= unix.SizeofNlAttr {
		length := int(binary.NativeEndian.Uint16(extras))
		value := extras[unix.SizeofNlAttr:length]
		switch binary.NativeEndian.Uint16(extras[2:]) {
		case extraInfo:
			copy(bytesOf(&s.info), value)
		case extraMemory:
			s.buffered = binary.NativeEndian.Uint32(value[4*unix.SK_MEMINFO_WMEM_QUEUED:])
			s.sendBuffer = binary.NativeEndian.Uint32(value[4*unix.SK_MEMINFO_SNDBUF:])
		}
		extras = extras[min((length+3)&^3, len(extras)):]
	}
	return s
}
