//go:build linux && amd64

package tracer

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// sleep is a call with a timeout. The kernel gets it unchanged, and so never ends it early by the skipping clock.
type sleep struct {
	number int
	args   [6]uint64
	// deadline is on the skipping clock. The kernel keeps it for as long as the clock's offset is this one.
	deadline, offset time.Duration
	isNap            bool
	// isDue says that the deadline has passed, and that the kernel is left to end the call.
	isDue bool
	timeout
}

// timeout is what the arguments of a call say of its timeout.
type timeout struct {
	// length is negative if the call has none. With isAbsolute it is a time on the clock.
	length     time.Duration
	isAbsolute bool
	clock      int32
	// leeway is how late the call may end to share a jump with another.
	leeway time.Duration
	// result is what the call returns when the time is up.
	result int64
	// left is where the call stores the time that is left, in that unit. It may be 0.
	left uint64
	unit time.Duration
	// sets are those of select, which a timeout leaves empty.
	sets []uint64
}

// sleeps returns the handler of a call with a timeout.
func sleeps(read func(*call) timeout) func(*tracer, *call) {
	return func(t *tracer, c *call) {
		s := &sleep{number: c.number(), args: c.args, offset: t.page.Offset(), timeout: read(c)}
		if s.length < 0 || !movesWithClock(s.clock) {
			return
		}
		s.deadline = t.page.Now() + s.length
		if s.isAbsolute {
			s.deadline = t.fromClock(s.clock, s.length)
			s.offset = 0
		}
		s.isNap = s.number == unix.SYS_NANOSLEEP && s.length < longestNap
		c.sleep = s
		t.parkSysmon(c)
	}
}

// fromClock returns the monotonic time at which another of the skipping clocks shows a time.
func (t *tracer) fromClock(clock int32, shown time.Duration) time.Duration {
	if clock == unix.CLOCK_MONOTONIC {
		return shown
	}
	return shown - wire.Read(clock) + wire.Read(unix.CLOCK_MONOTONIC)
}

// lengthAt is negative for a time that the kernel is going to refuse.
func (c *call) lengthAt(argument int, unit time.Duration) time.Duration {
	length, isValid := c.process.loadTime(c.args[argument], unit)
	if !isValid {
		return -1
	}
	return length
}

func milliseconds(argument int) func(*call) timeout {
	return func(c *call) timeout {
		return timeout{length: time.Duration(int32(c.args[argument])) * time.Millisecond, leeway: time.Millisecond}
	}
}

func timespec(argument int, errno unix.Errno) func(*call) timeout {
	return func(c *call) timeout {
		return timeout{length: c.lengthAt(argument, time.Nanosecond), result: failure(errno)}
	}
}

func nanosleep(c *call) timeout {
	return timeout{length: c.lengthAt(0, time.Nanosecond), left: c.args[1], unit: time.Nanosecond}
}

func clockNanosleep(c *call) timeout {
	read := timeout{length: c.lengthAt(2, time.Nanosecond), clock: int32(c.args[0]), isAbsolute: c.args[1]&unix.TIMER_ABSTIME != 0, unit: time.Nanosecond}
	if !read.isAbsolute {
		read.left = c.args[3]
	}
	return read
}

func ppoll(c *call) timeout {
	return timeout{length: c.lengthAt(2, time.Nanosecond), left: c.args[2], unit: time.Nanosecond}
}

func selects(unit time.Duration) func(*call) timeout {
	return func(c *call) timeout {
		return timeout{length: c.lengthAt(4, unit), left: c.args[4], unit: unit, sets: c.args[1:4]}
	}
}

// The operations of futex that take a timeout, and its flags.
const (
	futexWait          = 0
	futexLock          = 6
	futexWaitBitset    = 9
	futexWaitRequeue   = 11
	futexLock2         = 13
	futexOperation     = 0x7f
	futexUsesWallClock = 0x100
)

func futex(t *tracer, c *call) {
	switch c.args[1] & futexOperation {
	case futexWait:
		sleeps(timespec(3, unix.ETIMEDOUT))(t, c)
	case futexWaitBitset:
		sleeps(futexUntil)(t, c)
	case futexLock, futexWaitRequeue, futexLock2:
		t.cannotFollow(c.process, "waits with a timeout for a lock that inherits priorities")
	}
}

func futexUntil(c *call) timeout {
	read := timespec(3, unix.ETIMEDOUT)(c)
	read.isAbsolute = true
	if c.args[1]&futexUsesWallClock == 0 {
		read.clock = unix.CLOCK_MONOTONIC
	}
	return read
}

// isAt reports whether a call is this one. After a signal the kernel may go on with it under another number.
func (s *sleep) isAt(number int, args [6]uint64) bool {
	return (number == s.number || number == unix.SYS_RESTART_SYSCALL) && args == s.args
}

// mayBeInSleep spares a thread that waits for something else by now the interruption. One that runs may be about to sleep.
func (th *thread) mayBeInSleep() bool {
	number, args, isAsleep := th.currentCall()
	return !isAsleep || th.sleep.isAt(number, args)
}

// currentCall returns the system call in which the thread sleeps, if it does.
func (th *thread) currentCall() (number int, args [6]uint64, isAsleep bool) {
	file := procFile{path: procPath(th.id, "syscall"), flags: unix.O_RDONLY | unix.O_CLOEXEC, descriptor: -1}
	var buffer [256]byte
	length, _ := file.readAt(buffer[:], 0) // the thread may have ended
	words := strings.Fields(string(buffer[:length]))
	if len(words) <= len(args) {
		return 0, args, false
	}
	number, _ = strconv.Atoi(words[0]) // the kernel writes numbers
	for i := range args {
		args[i], _ = strconv.ParseUint(words[i+1], 0, 64)
	}
	return number, args, true
}

// The results with which the kernel marks an interrupted call for a restart. No program sees them.
const (
	firstRestart        = 512
	restartUnlessCaught = 514
	lastRestart         = 516
)

// settle follows an interruption, by the tracer or a signal. It ends a sleep that is due, and corrects what is left of another.
func (t *tracer) settle(th *thread, byTracer bool) {
	s := th.sleep
	if s == nil {
		return
	}
	c := callOf(th)
	if c == nil {
		return
	}
	wasCut := c.result() == failure(unix.EINTR) || c.result() <= -firstRestart && c.result() >= -lastRestart
	left := s.deadline - t.page.Now()
	switch {
	case !wasCut:
		th.sleep = nil
	case !s.isAt(c.number(), c.args):
		th.sleep = nil
		c.undoInterruption(byTracer)
	case left > 0:
		th.process.storeTime(s.left, left, cmp.Or(s.unit, time.Nanosecond))
	default:
		th.sleep = nil
		s.timeOut(c)
	}
}

// undoInterruption has the kernel restart a call that would fail only because the tracer stopped the thread.
func (c *call) undoInterruption(byTracer bool) {
	if byTracer && c.number() >= 0 && c.result() == failure(unix.EINTR) {
		c.setResult(-restartUnlessCaught)
		_ = unix.PtraceSetRegs(c.id, &c.PtraceRegs) // the thread may have been killed
	}
}

func (s *sleep) timeOut(c *call) {
	c.process.store(s.left, 0, 0)
	for _, set := range s.sets {
		descriptors := uint32(s.args[0])
		c.process.write(set, make([]byte, (descriptors+63)/64*8))
	}
	c.answer(s.result)
}
