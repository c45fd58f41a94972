//go:build linux && amd64

package tracer

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// tracer is used by the main thread alone, as ptrace demands.
type tracer struct {
	page      *wire.Page
	tardy     int
	questions *os.File
	orders    chan wire.Order
	reports   *gob.Encoder
	alarm     *alarm
	vdso      *vdso

	threads   map[int]*thread
	processes map[int]*process

	timerFiles *timerFiles
	fileTimes  *fileTimes
	networks   *networks
	// hasSocketTimeouts says that a program may have a socket with a timeout.
	hasSocketTimeouts bool
	// portFreeAt is the machine's time at which the last port that a program was refused leaves TIME_WAIT.
	portFreeAt time.Duration
	// noted holds the reasons for the real pace that have been told since the last jump.
	noted map[string]bool

	// exited holds the processes whose parents may not be done with them yet.
	exited []int
	// restless is the thread that was last seen awake, and so the first to look at.
	restless        *thread
	restlessInTardy *stateFiles
	// tardyThreads holds the files of Tardy's threads, and told the last of its timers that it was told of.
	tardyThreads []*stateFiles
	told         time.Duration
	// usedByTardy is its CPU time at the last look.
	usedByTardy time.Duration
	// deadlines is reused at each look, to spare the collector.
	deadlines []deadline
}

const (
	// The tracer looks whether all are asleep soon after each stop, and then less and less often.
	firstLook = 40 * time.Microsecond
	lastLook  = 5 * time.Millisecond
)

func (t *tracer) run() error {
	for pause := firstLook; ; {
		nextWake := t.wakeDue()
		if t.page.Holds.Load() > 0 {
			pause = lastLook
		}
		t.alarm.set(min(pause, nextWake))
		stops, err := t.handleStops()
		if err != nil {
			return err
		}
		t.takeOrder()
		pause = min(pause*3/2, lastLook)
		if stops > 0 || t.jump() {
			pause = firstLook
		}
	}
}

// handleStops waits for a stop or for the alarm, and then takes the stops that there are.
func (t *tracer) handleStops() (count int, err error) {
	const most = 64 // so that timers are not kept waiting for ever
	for options := unix.WALL; count < most; options |= unix.WNOHANG {
		tid, status, err := waitForAny(options)
		switch {
		case errors.Is(err, unix.ECHILD) && count == 0:
			_ = unix.Pause() // until the alarm
			return 0, nil
		case tid == 0, errors.Is(err, unix.EINTR), errors.Is(err, unix.ECHILD):
			return count, nil
		case err != nil:
			return 0, fmt.Errorf("waiting for the traced processes: %w", err)
		case !status.Exited() && !status.Signaled():
			t.stopped(tid, status)
		default:
			t.forget(tid)
		}
		count++
	}
	return count, nil
}

// waitForAny does not tell Go's scheduler of the call, since its own thread would wake to watch. The alarm keeps it short.
func waitForAny(options int) (tid int, status unix.WaitStatus, err error) {
	const anyChild = ^uintptr(0)
	id, _, errno := unix.RawSyscall6(unix.SYS_WAIT4, anyChild, uintptr(unsafe.Pointer(&status)), uintptr(options), 0, 0, 0)
	if errno != 0 {
		return -1, 0, errno
	}
	return int(id), status, nil
}

const traceOptions = unix.PTRACE_O_TRACESECCOMP | unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK |
	unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_EXITKILL | unix.PTRACE_O_TRACESYSGOOD

// returning is the signal of a stop at the end of a system call.
const returning = unix.SIGTRAP | 0x80

func (t *tracer) takeOrder() {
	select {
	case order := <-t.orders:
		_ = t.reports.Encode(t.carryOut(order)) // without Tardy the tracer is about to exit
	default:
	}
}

func (t *tracer) carryOut(order wire.Order) wire.Report {
	if order.Port != 0 {
		t.networks.machine.expect(order.Port)
		return wire.Report{}
	}
	err := ptrace(unix.PTRACE_SEIZE, order.PID, traceOptions)
	if err != nil {
		return wire.Report{Error: "ptrace: " + err.Error()}
	}
	t.thread(order.PID).process.role = order.Role
	return wire.Report{}
}

func ptrace(request, tid int, data uintptr) error {
	_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), 0, data, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

// stopped deals with a stop and lets the thread go on. A thread can be killed at any moment, so no error about one
// matters here: its end is reported next.
func (t *tracer) stopped(tid int, status unix.WaitStatus) {
	th := t.thread(tid)
	t.restless = th
	t.fileTimes.idleSince = 0
	wasInterrupted := th.isInterrupted
	th.isInterrupted = false
	th.isPaused = false
	th.inFutexAt = -1
	resume := unix.PTRACE_CONT
	signal := unix.Signal(status >> 8 & 0xff)
	var deliver unix.Signal
	switch int(status >> 16) {
	case unix.PTRACE_EVENT_SECCOMP:
		t.entered(th)
		if th.isParked() {
			return
		}
	case unix.PTRACE_EVENT_CLONE, unix.PTRACE_EVENT_FORK, unix.PTRACE_EVENT_VFORK:
		t.cloned(th)
	case unix.PTRACE_EVENT_EXEC:
		t.executed(th)
	case unix.PTRACE_EVENT_STOP:
		th.isPaused = signal != unix.SIGTRAP
		t.settle(th, wasInterrupted && !th.isPaused)
	default:
		if signal == returning {
			th.returned()
		} else {
			t.settle(th, false)
			deliver = signal
		}
	}
	if th.isPaused {
		resume = unix.PTRACE_LISTEN
	} else if th.onReturn != nil {
		resume = unix.PTRACE_SYSCALL
	}
	_ = ptrace(resume, tid, uintptr(deliver))
}

// cannotFollow keeps the real pace for as long as the process lives.
func (t *tracer) cannotFollow(p *process, why string) {
	if !p.isLost {
		p.isLost = true
		t.notef("the clock kept its real pace while %s ran, since that %s", p.name(), why)
	}
}

// noteOnce is for a reason that is found again at each look.
func (t *tracer) noteOnce(note string) {
	if !t.noted[note] {
		t.noted[note] = true
		t.notef("%s", note)
	}
}

func (t *tracer) notef(format string, args ...any) {
	_ = t.reports.Encode(wire.Report{Note: fmt.Sprintf(format, args...)}) // without Tardy the tracer is about to exit
}
