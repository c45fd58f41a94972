//go:build linux && amd64

package tracer

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// timerfdSettime sets a timer that is a file. The kernel runs it, and the tracer sets it anew after each jump. It keeps
// no copy of the descriptor, which would keep the timer alive after the program has closed it.
func (t *tracer) timerfdSettime(c *call) {
	descriptor := int(int32(c.args[0]))
	wanted, isValid := c.process.loadSetting(c.args[2], time.Nanosecond)
	if !isValid {
		return
	}
	err := c.process.withFile(descriptor, func(copied int) {
		if c.args[1]&unix.TFD_TIMER_ABSTIME != 0 {
			_, described, _ := strings.Cut(readFile(fmt.Sprint("/proc/self/fdinfo/", copied)), "clockid:")
			var clock int32
			_, _ = fmt.Sscan(described, &clock) // setting it fails too if it is no timer
			wanted = t.relative(wanted, clock)
		}
		old, err := setTimerFile(copied, wanted)
		if err == nil {
			c.process.timerFiles[descriptor] = true
			c.process.storeSetting(c.args[3], old, time.Nanosecond)
			c.answer(0)
		}
	})
	t.checkFileAccess(c.process, err)
}

func (t *tracer) checkFileAccess(p *process, err error) {
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) {
		t.cannotFollow(p, "has timers or sockets that Tardy may not look at (pidfd_getfd: "+err.Error()+")")
	}
}

func settingOf(spec unix.ItimerSpec) setting {
	return setting{time.Duration(spec.Interval.Nano()), time.Duration(spec.Value.Nano())}
}

func setTimerFile(descriptor int, to setting) (setting, error) {
	var old unix.ItimerSpec
	err := unix.TimerfdSettime(descriptor, 0, &unix.ItimerSpec{Interval: unix.NsecToTimespec(int64(to.interval)), Value: unix.NsecToTimespec(int64(to.value))}, &old)
	return settingOf(old), err
}

// eachTimerFile visits those that are set, and forgets the others.
func (p *process) eachTimerFile(visit func(copied int, current setting)) {
	maps.DeleteFunc(p.timerFiles, func(descriptor int, _ bool) bool {
		var spec unix.ItimerSpec
		_ = p.withFile(descriptor, func(copied int) { // it may have been closed
			if unix.TimerfdGettime(copied, &spec) == nil && spec.Value.Nano() > 0 {
				visit(copied, settingOf(spec))
			}
		})
		return spec.Value.Nano() == 0
	})
}

// nextTimerFile returns how long it is until one of them fires.
func (p *process) nextTimerFile() time.Duration {
	next := wire.Never
	p.eachTimerFile(func(_ int, current setting) { next = min(next, current.value) })
	return next
}

func (p *process) advanceTimerFiles(jump time.Duration) {
	p.eachTimerFile(func(copied int, current setting) {
		current.value = max(1, current.value-jump)
		_, _ = setTimerFile(copied, current) // it has just been read
	})
}
