//go:build linux && amd64

package tracer

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// This file has the timers of sockets that the kernel counts, and that the tracer can only wait for.

// setsockopt notices the first timeout of a socket. Only from then on is it worth asking what each thread waits in.
func (t *tracer) setsockopt(c *call) {
	switch int32(c.args[2]) {
	case unix.SO_RCVTIMEO, unix.SO_SNDTIMEO, unix.SO_RCVTIMEO_NEW, unix.SO_SNDTIMEO_NEW, unix.SO_LINGER:
		t.hasSocketTimeouts = true
	}
}

type socketTimeout struct {
	option int
	name   string
}

var (
	receiving = socketTimeout{unix.SO_RCVTIMEO, "SO_RCVTIMEO"}
	sending   = socketTimeout{unix.SO_SNDTIMEO, "SO_SNDTIMEO"}
	// timeoutsOf says for each call which timeout applies to the socket in each of its arguments.
	timeoutsOf = map[int]map[int]socketTimeout{
		unix.SYS_READ: {0: receiving}, unix.SYS_READV: {0: receiving}, unix.SYS_PREADV2: {0: receiving},
		unix.SYS_RECVFROM: {0: receiving}, unix.SYS_RECVMSG: {0: receiving}, unix.SYS_RECVMMSG: {0: receiving},
		unix.SYS_ACCEPT: {0: receiving}, unix.SYS_ACCEPT4: {0: receiving},
		unix.SYS_WRITE: {0: sending}, unix.SYS_WRITEV: {0: sending}, unix.SYS_PWRITEV2: {0: sending},
		unix.SYS_SENDTO: {0: sending}, unix.SYS_SENDMSG: {0: sending}, unix.SYS_SENDMMSG: {0: sending},
		unix.SYS_CONNECT: {0: sending}, unix.SYS_SENDFILE: {0: sending}, unix.SYS_SPLICE: {0: receiving, 2: sending},
	}
)

// awaitsSocketTimeout reports whether a thread is in a call that a socket's timeout is going to end.
func (t *tracer) awaitsSocketTimeout() bool {
	if !t.hasSocketTimeouts {
		return false
	}
	hasPrograms := false
	for _, th := range t.threads {
		if th.process.role != wire.Program {
			continue
		}
		hasPrograms = true
		name := th.socketTimeout()
		if name != "" {
			t.noteOnce(fmt.Sprintf("the clock kept its real pace while %s waited on a socket with a timeout of its own (%s)", th.process.name(), name))
			return true
		}
	}
	t.hasSocketTimeouts = hasPrograms
	return false
}

// socketTimeout returns the name of the option that limits the thread's wait, if there is one.
func (th *thread) socketTimeout() (name string) {
	number, args, isAsleep := th.currentCall()
	if !isAsleep || th.isPaused {
		return ""
	}
	if number == unix.SYS_CLOSE {
		return "SO_LINGER" // the descriptor has gone already, and little else makes a close sleep
	}
	for argument, timeout := range timeoutsOf[number] {
		_ = withFile(th.process.id, int(int32(args[argument])), func(socket int) { // it may have been closed
			length, err := unix.GetsockoptTimeval(socket, unix.SOL_SOCKET, timeout.option)
			if err == nil && length.Nano() > 0 {
				name = timeout.name
			}
		})
	}
	return name
}

// bind finds a port that is refused because connections that were closed on it stay for a real minute.
func (t *tracer) bind(c *call) {
	port := c.process.loadAddress(c.args[1]).Port()
	n := t.networks.byName[networkOf(c.id)]
	if port == 0 || n == nil {
		return
	}
	c.onReturn = func(result int64) {
		if result != failure(unix.EADDRINUSE) {
			return
		}
		var left time.Duration
		_ = t.networks.with(n, func(d diag) error { // the next jump finds the error too
			return d.list(1<<unix.BPF_TCP_TIME_WAIT, func(s tcpSocket) {
				if s.local.Port() == port {
					left = max(left, time.Duration(s.expiresInMs)*time.Millisecond)
				}
			})
		})
		if left > 0 {
			t.portFreeAt = max(t.portFreeAt, wire.Read(unix.CLOCK_MONOTONIC)+left)
			t.notef("the clock kept its real pace while %s could not have the port %d, which Linux keeps in TIME_WAIT for a real minute", c.process.name(), port)
		}
	}
}

// awaitsPort stays true when the program has exited for want of its port, since it is going to be restarted.
func (t *tracer) awaitsPort() bool { return t.portFreeAt > wire.Read(unix.CLOCK_MONOTONIC) }
