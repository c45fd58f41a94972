//go:build linux && amd64

package tracer

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// alarm interrupts the main thread's wait for its tracees, which has no timeout of its own.
type alarm struct{ timer int32 }

// The kernel's struct sigaction and struct sigevent.
type (
	signalAction struct{ handler, flags, restorer, mask uint64 }
	signalEvent  struct {
		value                  uint64
		signal, notify, thread int32
		_                      [11]int32
	}
)

const (
	restartsCalls  = 0x10000000 // SA_RESTART
	notifiesThread = 4          // SIGEV_THREAD_ID
	maskSize       = 8
)

func newAlarm() (*alarm, error) {
	// Go's handler does nothing, which suits. But it must not restart the wait.
	var action signalAction
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGALRM), 0, uintptr(unsafe.Pointer(&action)), maskSize, 0, 0)
	if errno != 0 {
		return nil, errno
	}
	action.flags &^= restartsCalls
	_, _, errno = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGALRM), uintptr(unsafe.Pointer(&action)), 0, maskSize, 0, 0)
	if errno != 0 {
		return nil, errno
	}
	a := &alarm{}
	event := signalEvent{signal: int32(unix.SIGALRM), notify: notifiesThread, thread: int32(os.Getpid())}
	_, _, errno = unix.RawSyscall(unix.SYS_TIMER_CREATE, unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&a.timer)))
	if errno != 0 {
		return nil, errno
	}
	return a, nil
}

// set makes it ring after the pause. It then goes on ringing, since the first time may come just before the wait.
func (a *alarm) set(pause time.Duration) {
	setting := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(max(pause, 1))), Interval: unix.NsecToTimespec(int64(time.Millisecond))}
	_, _, _ = unix.RawSyscall6(unix.SYS_TIMER_SETTIME, uintptr(a.timer), 0, uintptr(unsafe.Pointer(&setting)), 0, 0, 0)
}

func (a *alarm) ring() { a.set(0) }
