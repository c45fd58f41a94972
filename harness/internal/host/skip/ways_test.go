//go:build linux && amd64

package skip_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// uptime is the machine's own time, which no clock of Tardy's moves.
func uptime() time.Duration {
	content, _ := os.ReadFile("/proc/uptime")
	var seconds float64
	_, _ = fmt.Sscan(string(content), &seconds)
	return time.Duration(seconds * float64(time.Second))
}

// lasts checks that the work takes at least that long, and that the clock skips no more than that meanwhile. It does not
// depend on the machine's speed. The margin is for the naps of Go's runtime, which are sleeps too.
func lasts(length time.Duration, what string, work func() error) error {
	const margin = time.Second
	realStart := uptime()
	start := time.Now()
	err := work()
	took := time.Since(start)
	onWall := time.Now().Round(0).Sub(start.Round(0))
	skipped := took - (uptime() - realStart)
	if err != nil || took < length || skipped > length+margin || onWall < took-margin {
		return fmt.Errorf("%s of %s took %s (%s by the date), of which %s were skipped: %w", what, length, took, onWall, skipped, err)
	}
	return nil
}

const wayLength = 5 * time.Minute

func waitInOneWay(args []string) error {
	time.Sleep(time.Minute) // so that absolute times differ from the kernel's
	return lasts(wayLength, args[0], ways[args[0]])
}

func span() *unix.Timespec { return new(unix.NsecToTimespec(int64(wayLength))) }

// after asks the kernel itself, and not the vDSO.
func after(clock int32) *unix.Timespec {
	return new(unix.NsecToTimespec(int64(wire.Read(clock) + wayLength)))
}

func timesOut(errno syscall.Errno) error {
	if errno != unix.ETIMEDOUT {
		return fmt.Errorf("it gave %q", errno.Error())
	}
	return nil
}

func futex(operation uintptr, timeout *unix.Timespec) error {
	var word uint32
	_, _, errno := unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&word)), operation, 0, uintptr(unsafe.Pointer(timeout)), 0, math.MaxUint32)
	return timesOut(errno)
}

func awaitAlarm(set func() error) error {
	rings := make(chan os.Signal, 1)
	signal.Notify(rings, unix.SIGALRM)
	err := set()
	if err == nil {
		<-rings
	}
	return err
}

func timerFile(flags int, value func() *unix.Timespec) func() error {
	return func() error {
		file, err := unix.TimerfdCreate(unix.CLOCK_REALTIME, 0)
		if err != nil {
			return err
		}
		err = unix.TimerfdSettime(file, flags, &unix.ItimerSpec{Value: *value()}, nil)
		if err != nil {
			return err
		}
		_, err = unix.Read(file, make([]byte, 8))
		return err
	}
}

var ways = map[string]func() error{
	"a timer of Go": func() error {
		time.Sleep(wayLength)
		return nil
	},
	"nanosleep":               func() error { return unix.Nanosleep(span(), nil) },
	"nanosleep with a signal": interruptedSleep,
	"clock_nanosleep":         func() error { return unix.ClockNanosleep(unix.CLOCK_MONOTONIC, 0, span(), nil) },
	"clock_nanosleep until": func() error {
		return unix.ClockNanosleep(unix.CLOCK_REALTIME, unix.TIMER_ABSTIME, after(unix.CLOCK_REALTIME), nil)
	},
	"futex":              func() error { return futex(0, span()) },
	"futex until":        func() error { return futex(9, after(unix.CLOCK_MONOTONIC)) },
	"futex until a date": func() error { return futex(9|256, after(unix.CLOCK_REALTIME)) },
	"ppoll": func() error {
		_, err := unix.Ppoll(nil, span(), nil)
		return err
	},
	"select": func() error {
		never, _, _ := os.Pipe()
		var set unix.FdSet
		set.Set(int(never.Fd()))
		defer debug.SetGCPercent(debug.SetGCPercent(-1)) // which would close the other end
		_, err := unix.Select(int(never.Fd())+1, &set, nil, nil, new(unix.NsecToTimeval(int64(wayLength))))
		if set.IsSet(int(never.Fd())) {
			return errors.New("the pipe is said to be readable")
		}
		return err
	},
	"setitimer": func() error {
		return awaitAlarm(func() error {
			_, err := unix.Setitimer(unix.ItimerReal, unix.MakeItimerval(0, wayLength))
			return err
		})
	},
	"timerfd":       timerFile(0, span),
	"timerfd until": timerFile(unix.TFD_TIMER_ABSTIME, func() *unix.Timespec { return after(unix.CLOCK_REALTIME) }),
}

// interruptedSleep goes on with what is left, as C programs do.
func interruptedSleep() error {
	runtime.LockOSThread()
	thread := unix.Gettid()
	time.AfterFunc(wayLength/2, func() { _ = unix.Tgkill(os.Getpid(), thread, unix.SIGURG) })
	left := span()
	for tries := 1; ; tries++ {
		err := unix.Nanosleep(left, left)
		if err == nil && tries == 1 {
			return errors.New("it was not interrupted")
		} else if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
