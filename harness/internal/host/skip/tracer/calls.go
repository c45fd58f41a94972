//go:build linux && amd64

package tracer

import (
	"maps"
	"slices"
	"sync"
	"time"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"golang.org/x/sys/unix"
)

// call is a system call at which a thread is stopped.
type call struct {
	*thread
	registers
	args [6]uint64
}

// trap is what the tracer does at a system call. With conditions, other uses of the call are not stopped.
type trap struct {
	handle func(*tracer, *call)
	when   []seccomp.Condition
}

func isGiven(argument uint32) []seccomp.Condition {
	return []seccomp.Condition{{Argument: argument, Operation: seccomp.NotEqual}}
}

func isPositive(argument uint32) []seccomp.Condition {
	return append(isGiven(argument), seccomp.Condition{Argument: argument, Operation: seccomp.BitsNotSet, Value: 1 << 31})
}

// traps has them by name. A processor need not have them all.
func traps() map[string]trap {
	return map[string]trap{
		"nanosleep":       {handle: sleeps(nanosleep)},
		"clock_nanosleep": {handle: sleeps(clockNanosleep)},
		"futex":           {handle: futex, when: isGiven(3)},
		"epoll_wait":      {handle: sleeps(milliseconds(3)), when: isPositive(3)},
		"epoll_pwait":     {handle: sleeps(milliseconds(3)), when: isPositive(3)},
		"epoll_pwait2":    {handle: sleeps(timespec(3, 0)), when: isGiven(3)},
		"poll":            {handle: sleeps(milliseconds(2)), when: isPositive(2)},
		"ppoll":           {handle: sleeps(ppoll), when: isGiven(2)},
		"select":          {handle: sleeps(selects(time.Microsecond)), when: isGiven(4)},
		"pselect6":        {handle: sleeps(selects(time.Nanosecond)), when: isGiven(4)},
		"rt_sigtimedwait": {handle: sleeps(timespec(2, unix.EAGAIN)), when: isGiven(2)},
		"semtimedop":      {handle: sleeps(timespec(3, unix.EAGAIN)), when: isGiven(3)},

		"clock_gettime": {handle: (*tracer).clockGettime},
		"gettimeofday":  {handle: (*tracer).gettimeofday},
		"time":          {handle: (*tracer).timeInSeconds},

		"alarm":           {handle: (*tracer).setAlarm},
		"setitimer":       {handle: (*tracer).setitimer},
		"getitimer":       {handle: (*tracer).getitimer},
		"timer_settime":   {handle: (*tracer).timerSettime},
		"timer_gettime":   {handle: (*tracer).timerGettime},
		"timer_delete":    {handle: (*tracer).timerDelete},
		"timerfd_settime": {handle: (*tracer).timerfdSettime},

		"connect":    {handle: (*tracer).connect},
		"listen":     {handle: (*tracer).listen},
		"setsockopt": {handle: (*tracer).setsockopt, when: []seccomp.Condition{{Argument: 2, Operation: seccomp.Equal, Value: unix.SO_RCVTIMEO}}},

		// Whoever uses io_uring falls back to epoll without it, as most container runtimes make them.
		"io_uring_setup":  {handle: func(_ *tracer, c *call) { c.answer(failure(unix.ENOSYS)) }},
		"futex_waitv":     {handle: unfollowed("futex_waitv"), when: isGiven(3)},
		"mq_timedreceive": {handle: unfollowed("mq_timedreceive"), when: isGiven(4)},
		"mq_timedsend":    {handle: unfollowed("mq_timedsend"), when: isGiven(4)},
		"io_getevents":    {handle: unfollowed("io_getevents"), when: isGiven(4)},
	}
}

func unfollowed(name string) func(*tracer, *call) {
	return func(t *tracer, c *call) { t.cannotFollow(c.process, "waits with a timeout in "+name) }
}

// trapsByNumber returns those that this processor has.
var trapsByNumber = sync.OnceValue(func() map[int]trap {
	numbered := map[int]trap{}
	for name, trap := range traps() {
		number, exists := processor.SyscallNames[name]
		if exists {
			numbered[number] = trap
		}
	}
	return numbered
})

// trapped returns the calls at which the filter stops a thread.
func trapped() seccomp.SyscallGroup {
	group := seccomp.SyscallGroup{Action: seccomp.ActionTrace}
	for _, number := range slices.Sorted(maps.Keys(trapsByNumber())) {
		name := processor.SyscallNumbers[number]
		when := trapsByNumber()[number].when
		if when == nil {
			group.Names = append(group.Names, name)
		} else {
			group.NamesWithCondtions = append(group.NamesWithCondtions, seccomp.NameWithConditions{Name: name, Conditions: when})
		}
	}
	return group
}

// callOf returns nil for a thread that has been killed.
func callOf(th *thread) *call {
	c := &call{thread: th}
	if unix.PtraceGetRegs(th.id, &c.PtraceRegs) != nil {
		return nil
	}
	c.args = c.arguments()
	return c
}

func (t *tracer) entered(th *thread) {
	th.sleep = nil
	c := callOf(th)
	if c == nil {
		return
	}
	trap, isKnown := trapsByNumber()[c.number()]
	if isKnown {
		trap.handle(t, c)
	}
}

func failure(errno unix.Errno) int64 { return -int64(errno) }

// answer gives the call a result. The kernel neither carries it out nor restarts it.
func (c *call) answer(result int64) {
	c.setResult(result)
	c.cancel()
	_ = unix.PtraceSetRegs(c.id, &c.PtraceRegs) // the thread may have been killed
}
