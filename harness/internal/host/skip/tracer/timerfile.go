//go:build linux && amd64

package tracer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// timerFile is a timerfd that is set. The kernel's timer stays off, and the tracer adds each tick to the file.
//
// The tracer keeps no copy of the descriptor, which would keep the file alive after the program has closed it. It finds
// the file by an id that it stores as the kernel's interval, whichever process and descriptor the file has moved to.
type timerFile struct {
	schedule
	// process and descriptor are where it was last seen.
	process, descriptor int
	// owed counts the ticks that came while no process on the clock had the file.
	owed uint64
}

// timerFiles holds the timerfds that are set.
type timerFiles struct {
	byID   map[int64]*timerFile
	lastID int64
	// registry is an epoll instance with all of them in it. Linux takes a file out when its last descriptor is closed.
	registry int
}

func newTimerFiles() (*timerFiles, error) {
	registry, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return &timerFiles{byID: map[int64]*timerFile{}, registry: registry}, err
}

// timerID is 0 for a timerfd that has never been set, and an error for any other kind of file.
func timerID(descriptor int) (int64, error) {
	var spec unix.ItimerSpec
	err := unix.TimerfdGettime(descriptor, &spec)
	return spec.Interval.Nano(), err
}

// reset takes away the file's ticks, as each timerfd_settime does, and returns its id.
func (f *timerFiles) reset(descriptor int) (int64, error) {
	id, err := timerID(descriptor)
	if err != nil {
		return 0, err
	}
	if id == 0 {
		f.lastID++
		id = f.lastID
		err = unix.EpollCtl(f.registry, unix.EPOLL_CTL_ADD, descriptor, &unix.EpollEvent{Fd: int32(id), Pad: int32(id >> 32)})
	}
	return id, errors.Join(err, unix.TimerfdSettime(descriptor, 0, &unix.ItimerSpec{Interval: unix.NsecToTimespec(id)}, nil))
}

func ownFileInfo(descriptor int) string {
	return readFile(fmt.Sprint("/proc/self/fdinfo/", descriptor))
}

func (f *timerFiles) isOpenSomewhere(id int64) bool {
	return strings.Contains(ownFileInfo(f.registry), fmt.Sprintf("data: %16x ", id))
}

func (t *tracer) timerfdSettime(c *call) {
	const knownFlags = unix.TFD_TIMER_ABSTIME | unix.TFD_TIMER_CANCEL_ON_SET
	wanted, isValid := c.process.loadSetting(c.args[2], time.Nanosecond)
	if !isValid || uint32(c.args[1])&^knownFlags != 0 {
		return
	}
	if !canRestore() {
		t.cannotFollow(c.process, "has a timer, which this kernel does not let Tardy fire")
		return
	}
	t.withArgument(c, func(copied int) {
		id, err := t.timerFiles.reset(copied)
		if err != nil {
			t.cannotFollow(c.process, "has a timerfd that Tardy cannot set ("+err.Error()+")")
			return
		}
		if c.args[1]&unix.TFD_TIMER_ABSTIME != 0 {
			wanted = t.relative(wanted, int32(statusField(ownFileInfo(copied), "clockid")))
		}
		timer := &timerFile{schedule: t.timerFiles.scheduleOf(id), process: c.process.id, descriptor: c.descriptor()}
		c.process.storeSetting(c.args[3], timer.set(wanted, t.page.Now()), time.Nanosecond)
		t.timerFiles.byID[id] = timer
		c.answer(0)
	})
}

func (f *timerFiles) scheduleOf(id int64) schedule {
	if f.byID[id] == nil {
		return schedule{due: wire.Never}
	}
	return f.byID[id].schedule
}

func (t *tracer) timerfdGettime(c *call) {
	t.withArgument(c, func(copied int) {
		id, err := timerID(copied)
		if err == nil && id != 0 && canRestore() {
			t.answerWith(c, t.timerFiles.scheduleOf(id), time.Nanosecond)
		}
	})
}

func (f *timerFiles) next() time.Duration {
	next := wire.Never
	for _, timer := range f.byID {
		next = min(next, timer.due)
	}
	return next
}

// fireTimerFiles also forgets those that are no longer set, or have been closed.
func (t *tracer) fireTimerFiles(now time.Duration) {
	for id, timer := range t.timerFiles.byID {
		timer.owed += timer.expire(now)
		if timer.owed > 0 && !t.deliver(id, timer) && !t.timerFiles.isOpenSomewhere(id) || timer.owed == 0 && timer.due == wire.Never {
			delete(t.timerFiles.byID, id)
		}
	}
}

// owesTicks finds a timer that is due while it is on its way through a Unix socket, or has left the trial.
func (t *tracer) owesTicks() bool {
	for _, timer := range t.timerFiles.byID {
		if timer.owed > 0 {
			t.noteOnce("the clock kept its real pace while a timerfd was due that no process in the trial had open")
			return true
		}
	}
	return false
}

// deliver reports whether it found the file.
func (t *tracer) deliver(id int64, timer *timerFile) bool {
	try := func(pid, descriptor int) bool {
		_ = withFile(pid, descriptor, func(copied int) { // it may have been closed
			found, err := timerID(copied)
			if err == nil && found == id {
				addTicks(copied, timer.owed)
				timer.process, timer.descriptor, timer.owed = pid, descriptor, 0
			}
		})
		return timer.owed == 0
	}
	if try(timer.process, timer.descriptor) {
		return true
	}
	for pid := range t.processes {
		entries, _ := os.ReadDir(procPath(pid, "fd")) // the process may have ended
		for _, entry := range entries {
			descriptor, _ := strconv.Atoi(entry.Name()) // the kernel writes numbers
			if try(pid, descriptor) {
				return true
			}
		}
	}
	return false
}

// addTicks wakes whoever waits for the file before it returns, so no jump can come between the two.
func addTicks(descriptor int, ticks uint64) {
	const setTicks = 0x40085400 // TFD_IOC_SET_TICKS
	// Taking the unread ticks keeps the program from reading them meanwhile, and so twice. Linux allows it from 6.10 on.
	var unread [8]byte
	_, err := unix.Preadv2(descriptor, [][]byte{unread[:]}, -1, unix.RWF_NOWAIT)
	ticks += binary.NativeEndian.Uint64(unread[:])
	if errors.Is(err, unix.EOPNOTSUPP) {
		ticks += uint64(statusField(ownFileInfo(descriptor), "ticks"))
	}
	_, _, _ = unix.RawSyscall(unix.SYS_IOCTL, uintptr(descriptor), setTicks, uintptr(unsafe.Pointer(&ticks)))
}
