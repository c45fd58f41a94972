// Package wire is what Tardy and the tracer of a skipping clock say to each other, and the memory that they share.
package wire

import (
	"encoding/binary"
	"io"
	"net/netip"
	"syscall"
)

// The helpers are Tardy's own executable, started again under these names.
const (
	TracerName = "tardy-tracer"
	JoinerName = "tardy-joiner"
)

// The descriptors that the tracer inherits.
const (
	PageDescriptor     = 3
	QuestionDescriptor = 4
)

// Role says how a process and its descendants are treated.
type Role int

const (
	// Program has its timers fire on time.
	Program Role = iota
	// Follower has them fire late while nothing happens, so that its housekeeping does not set the pace.
	Follower
	// Server is a follower that everybody needs. While it is stopped, the clock keeps its real pace.
	Server
)

// Order asks the tracer, on its standard input, to trace a process that is waiting for that. With a port it
// tells instead of a connection that Tardy has made to that port of its own.
type Order struct {
	PID  int
	Role Role
	Port uint16
}

// Report comes on the tracer's standard output. It is a note for the user, or else the answer to an order.
type Report struct{ Note, Error string }

// Question is what the tracer asks on its socket. The answer is one bool.
type Question struct {
	Kind Kind
	Port uint16
}

// Kind is what a question is about.
type Kind uint16

const (
	// Due says that a timer of Tardy's is due. It has no answer.
	Due Kind = iota
	// IsIdle asks whether Tardy has nothing to do.
	IsIdle
	// OwnsPort asks whether one of Tardy's sockets has the port.
	OwnsPort
)

// Ask sends a question and returns the answer.
func Ask(socket io.ReadWriter, question Question) (bool, error) {
	err := binary.Write(socket, binary.NativeEndian, question)
	if err != nil || question.Kind == Due {
		return false, err
	}
	var answer bool
	err = binary.Read(socket, binary.NativeEndian, &answer)
	return answer, err
}

// AddressOf returns the address of an Internet socket, or else the zero one.
func AddressOf(address syscall.Sockaddr) netip.AddrPort {
	switch a := address.(type) {
	case *syscall.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(a.Addr), uint16(a.Port))
	case *syscall.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(a.Addr).Unmap(), uint16(a.Port))
	}
	return netip.AddrPort{}
}
