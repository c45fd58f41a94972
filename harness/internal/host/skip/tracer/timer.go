//go:build linux && amd64

package tracer

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// schedule says when a timer fires.
type schedule struct {
	// due is wire.Never while it is not set.
	due, interval time.Duration
}

// expire returns how often the timer has fired by now, since it was last asked.
func (s *schedule) expire(now time.Duration) uint64 {
	switch {
	case s.due > now:
		return 0
	case s.interval == 0:
		s.due = wire.Never
		return 1
	}
	ticks := int64((now-s.due)/s.interval) + 1
	s.due = min(s.due+time.Duration(ticks)*s.interval, wire.Never)
	return uint64(ticks)
}

// canRestore reports whether the kernel has CONFIG_CHECKPOINT_RESTORE, with which it describes timers and lets them be fired.
var canRestore = sync.OnceValue(func() bool {
	_, err := os.Stat("/proc/self/timers")
	return err == nil
})

// signalTimer is a timer that sends a signal. The kernel never learns that it is set, since another process could not move it.
type signalTimer struct {
	schedule
	clock int32
	// overrun counts the times that it has fired since it last sent its signal, and hasSent says that it ever has.
	overrun int32
	hasSent bool
	// signal is 0 if it sends none. It goes to the thread, or without one to the process.
	signal, thread int
	value          uint64
}

// alarmTimer stands for the timer of alarm and setitimer among the ids of timer_create.
const alarmTimer = -1

func (p *process) alarm() *signalTimer {
	if p.timers[alarmTimer] == nil {
		p.timers[alarmTimer] = &signalTimer{schedule: schedule{due: wire.Never}, signal: int(unix.SIGALRM)}
	}
	return p.timers[alarmTimer]
}

// timer returns nil if the process has no such timer, or it measures CPU time.
func (p *process) timer(id int32) *signalTimer {
	if p.timers[id] != nil {
		return p.timers[id]
	}
	_, description, _ := strings.Cut(readFile(fmt.Sprintf("/proc/%d/timers", p.id)), fmt.Sprintf("ID: %d\nsignal:", id))
	timer := &signalTimer{schedule: schedule{due: wire.Never}}
	var how, target string
	_, err := fmt.Sscanf(strings.NewReplacer("/", " ", ".", " ").Replace(description), " %d %x\nnotify: %s %s %d\nClockID: %d",
		&timer.signal, &timer.value, &how, &target, &timer.thread, &timer.clock)
	if err != nil || !movesWithClock(timer.clock) {
		return nil
	}
	if target != "tid" {
		timer.thread = 0
	}
	if how == "none" {
		timer.signal = 0
	}
	p.timers[id] = timer
	return timer
}

func (s *schedule) left(now time.Duration) time.Duration {
	if s.due == wire.Never {
		return 0
	}
	return max(s.due-now, time.Microsecond)
}

// setting is a struct itimerspec or itimerval. A value of 0 stops a timer.
type setting struct{ interval, value time.Duration }

const timeSize = 16

func (p *process) loadSetting(address uint64, unit time.Duration) (setting, bool) {
	interval, hasInterval := p.loadTime(address, unit)
	value, hasValue := p.loadTime(address+timeSize, unit)
	return setting{interval, value}, hasInterval && hasValue
}

func (p *process) storeSetting(address uint64, s setting, unit time.Duration) {
	if address != 0 {
		p.storeTime(address, s.interval, unit)
		p.storeTime(address+timeSize, s.value, unit)
	}
}

// relative turns a setting whose value is a time on the clock into one that counts from now.
func (t *tracer) relative(s setting, clock int32) setting {
	if s.value > 0 {
		s.value = max(1, t.fromClock(clock, s.value)-t.page.Now())
	}
	return s
}

// set returns the setting that the timer had.
func (s *schedule) set(to setting, now time.Duration) setting {
	old := setting{s.interval, s.left(now)}
	s.interval = to.interval
	s.due = wire.Never
	if to.value > 0 {
		s.due = min(now+to.value, wire.Never)
	}
	return old
}

func (t *tracer) setAlarm(c *call) {
	old := c.process.alarm().set(setting{value: time.Duration(uint32(c.args[0])) * time.Second}, t.page.Now())
	seconds := int64(old.value.Round(time.Second) / time.Second)
	if old.value > 0 {
		seconds = max(seconds, 1)
	}
	c.answer(seconds)
}

func (t *tracer) setitimer(c *call) {
	wanted, isValid := c.process.loadSetting(c.args[1], time.Microsecond)
	if int32(c.args[0]) == unix.ITIMER_REAL && isValid {
		c.process.storeSetting(c.args[2], c.process.alarm().set(wanted, t.page.Now()), time.Microsecond)
		c.answer(0)
	}
}

func (t *tracer) getitimer(c *call) {
	if int32(c.args[0]) == unix.ITIMER_REAL {
		t.answerWith(c, c.process.alarm().schedule, time.Microsecond)
	}
}

func (t *tracer) answerWith(c *call, timer schedule, unit time.Duration) {
	c.process.storeSetting(c.args[1], setting{timer.interval, timer.left(t.page.Now())}, unit)
	c.answer(0)
}

func (t *tracer) timerSettime(c *call) {
	if !canRestore() {
		t.cannotFollow(c.process, "has a timer, which this kernel does not describe")
	}
	timer := c.process.timer(int32(c.args[0]))
	wanted, isValid := c.process.loadSetting(c.args[2], time.Nanosecond)
	if timer == nil || !isValid {
		return
	}
	if c.args[1]&unix.TIMER_ABSTIME != 0 {
		wanted = t.relative(wanted, timer.clock)
	}
	c.process.storeSetting(c.args[3], timer.set(wanted, t.page.Now()), time.Nanosecond)
	c.answer(0)
}

func (t *tracer) timerGettime(c *call) {
	timer := c.process.timer(int32(c.args[0]))
	if timer != nil {
		t.answerWith(c, timer.schedule, time.Nanosecond)
	}
}

func (t *tracer) timerGetoverrun(c *call) {
	timer := c.process.timer(int32(c.args[0]))
	if timer != nil {
		c.answer(int64(timer.overrun))
	}
}

func (t *tracer) timerDelete(c *call) { delete(c.process.timers, int32(c.args[0])) }

func (p *process) nextTimer() time.Duration {
	next := wire.Never
	for _, timer := range p.timers {
		next = min(next, timer.due)
	}
	return next
}

// timerSignal is the kernel's siginfo_t for a timer.
type timerSignal struct {
	signal, errno, code, _ int32
	timer, overrun         int32
	value                  uint64
	_                      [96]byte
}

// isStillQueued reports whether the timer's last signal has yet to be taken. Linux never queues a second one. Where
// timers share a signal it cannot be told whose that is, and one too many does less harm than one too few.
func (p *process) isStillQueued(timer *signalTimer) bool {
	if !timer.hasSent || timer.interval == 0 || timer.signal == 0 {
		return false
	}
	for _, other := range p.timers {
		if other != timer && other.signal == timer.signal {
			return false
		}
	}
	id, field := p.id, "ShdPnd"
	if timer.thread != 0 {
		id, field = timer.thread, "SigPnd"
	}
	_, rest, _ := strings.Cut(readProc(id, "status"), field+":\t")
	line, _, _ := strings.Cut(rest, "\n")
	pending, _ := strconv.ParseUint(line, 16, 64) // 0 for a thread that has ended
	return pending&(1<<(timer.signal-1)) != 0
}

func (p *process) fireTimers(now time.Duration) {
	const fromTimer = -2 // SI_TIMER
	for id, timer := range p.timers {
		ticks := timer.expire(now)
		if ticks == 0 {
			continue
		}
		if p.isStillQueued(timer) {
			timer.overrun = int32(min(uint64(timer.overrun)+ticks, math.MaxInt32))
			continue
		}
		timer.overrun, timer.hasSent = int32(min(ticks-1, math.MaxInt32)), true
		info := timerSignal{signal: int32(timer.signal), code: fromTimer, timer: id, overrun: timer.overrun, value: timer.value}
		// Either fails only if the process has just ended.
		if timer.thread != 0 {
			_, _, _ = unix.RawSyscall6(unix.SYS_RT_TGSIGQUEUEINFO, uintptr(p.id), uintptr(timer.thread), uintptr(timer.signal), uintptr(unsafe.Pointer(&info)), 0, 0)
		} else {
			_, _, _ = unix.RawSyscall(unix.SYS_RT_SIGQUEUEINFO, uintptr(p.id), uintptr(timer.signal), uintptr(unsafe.Pointer(&info)))
		}
	}
}
