//go:build linux && amd64

package skip_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func every(period time.Duration) *unix.ItimerSpec {
	return &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(period)), Interval: unix.NsecToTimespec(int64(period))}
}

func ticking(period time.Duration) int {
	file := must(unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC))
	check(unix.TimerfdSettime(file, 0, every(period), nil))
	return file
}

func expectTicks(file int, want uint64) error {
	var raw [8]byte
	if must(unix.Poll([]unix.PollFd{{Fd: int32(file), Events: unix.POLLIN}}, 0)) > 0 {
		must(unix.Read(file, raw[:]))
	}
	got := binary.NativeEndian.Uint64(raw[:])
	if got != want {
		return fmt.Errorf("the timer has %d ticks; want %d", got, want)
	}
	return nil
}

// timerUses each have a timer that ticks hourly.
var timerUses = map[string]func() error{
	"ticks add up": func() error {
		file := ticking(time.Hour)
		time.Sleep(210 * time.Minute)
		var left unix.ItimerSpec
		check(unix.TimerfdGettime(file, &left))
		if left.Interval.Sec != 3600 || left.Value.Sec > 1800 || left.Value.Sec < 1500 {
			return fmt.Errorf("its setting is %v", left)
		}
		return expectTicks(file, 3)
	},
	"setting it anew drops the ticks": func() error {
		file := ticking(time.Hour)
		time.Sleep(90 * time.Minute)
		check(unix.TimerfdSettime(must(unix.Dup(file)), 0, &unix.ItimerSpec{}, nil))
		time.Sleep(90 * time.Minute)
		return expectTicks(file, 0)
	},
	"another timer takes its descriptor": func() error {
		first := ticking(time.Hour)
		moved := must(unix.Dup(first))
		check(unix.Dup2(ticking(24*time.Hour), first))
		time.Sleep(90 * time.Minute)
		check(expectTicks(first, 0))
		return expectTicks(moved, 1)
	},
	"a child inherits it": func() error {
		child := exec.Command("timeout", "90m", "head", "-c8")
		file := os.NewFile(uintptr(ticking(time.Hour)), "timer")
		child.Stdin = file
		check(child.Start())
		check(file.Close())
		return child.Wait()
	},
	"it is closed while epoll has it": func() error {
		file, poller := ticking(time.Hour), must(unix.EpollCreate1(0))
		check(unix.EpollCtl(poller, unix.EPOLL_CTL_ADD, file, &unix.EpollEvent{Events: unix.EPOLLIN}))
		check(unix.Close(file))
		time.Sleep(90 * time.Minute)
		if must(unix.EpollWait(poller, make([]unix.EpollEvent, 1), 0)) > 0 {
			return os.ErrClosed
		}
		return nil
	},
	"it ticks on its way to another process": func() error {
		file, pair := ticking(time.Hour), must(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0))
		check(unix.Sendmsg(pair[0], []byte{0}, unix.UnixRights(file), nil, 0))
		check(unix.Close(file))
		time.Sleep(time.Hour + 50*time.Millisecond)
		control := make([]byte, unix.CmsgSpace(4))
		_, _, _, _, err := unix.Recvmsg(pair[1], make([]byte, 1), control, 0)
		check(err)
		time.Sleep(time.Minute)
		return expectTicks(must(unix.ParseUnixRights(&must(unix.ParseSocketControlMessage(control))[0]))[0], 1)
	},
	"a blocked signal overruns": overrun,
}

// overrun has a POSIX timer, of whose signals Linux queues only one at a time.
func overrun() error {
	const signal, toThread = 40, 4
	runtime.LockOSThread()
	blocked := unix.Sigset_t{Val: [16]uint64{1 << (signal - 1)}}
	check(unix.PthreadSigmask(unix.SIG_BLOCK, &blocked, nil))
	event := [16]int32{2: signal, 3: toThread, 4: int32(unix.Gettid())}
	var id int32
	_, _, _ = unix.Syscall(unix.SYS_TIMER_CREATE, unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&id)))
	_, _, _ = unix.Syscall6(unix.SYS_TIMER_SETTIME, uintptr(id), 0, uintptr(unsafe.Pointer(every(time.Hour))), 0, 0, 0)
	time.Sleep(210 * time.Minute)
	const infoSize = 128
	queued := must(unix.Read(must(unix.Signalfd(-1, &blocked, unix.SFD_NONBLOCK)), make([]byte, 4*infoSize))) / infoSize
	overruns, _, _ := unix.Syscall(unix.SYS_TIMER_GETOVERRUN, uintptr(id), 0, 0)
	if queued != 1 || overruns != 2 {
		return fmt.Errorf("%d signals were queued, with %d overruns; want 1 and 2", queued, overruns)
	}
	return nil
}

func TestTimersKeepTheirTicks(t *testing.T) {
	for name := range timerUses {
		t.Run(name, func(t *testing.T) { newBench(t).start(program("use timer", name))() })
	}
}

func TestItSkipsWithMoreThreadsAndProcessesThanDescriptors(t *testing.T) {
	b := newBench(t)
	// The shell lowers the limit of this test's tracer alone.
	cmd := exec.Command("/bin/sh", "-ec", `
prlimit --nofile=100:100 --pid $(grep TracerPid /proc/$$/status | cut -f2)
began=$(date +%s)
for i in $(seq 120); do sleep 3600 & done
wait
test $(($(date +%s) - began)) -ge 3600`)
	b.start(cmd)()
	if b.Skipped() < 50*time.Minute || len(b.notes) > 0 {
		t.Errorf("%s were skipped, with %d notes", b.Skipped(), len(b.notes))
	}
}
