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

func equals(argument uint32, value uint64) []seccomp.Condition {
	return []seccomp.Condition{{Argument: argument, Operation: seccomp.Equal, Value: value}}
}

func isPositive(argument uint32) []seccomp.Condition {
	return append(isGiven(argument), seccomp.Condition{Argument: argument, Operation: seccomp.BitsNotSet, Value: 1 << 31})
}

// traps returns the trap of each system call, by its name. A processor need not have them all.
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

		"alarm":            {handle: (*tracer).setAlarm},
		"setitimer":        {handle: (*tracer).setitimer},
		"getitimer":        {handle: (*tracer).getitimer},
		"timer_settime":    {handle: (*tracer).timerSettime},
		"timer_gettime":    {handle: (*tracer).timerGettime},
		"timer_delete":     {handle: (*tracer).timerDelete},
		"timer_getoverrun": {handle: (*tracer).timerGetoverrun},
		"timerfd_settime":  {handle: (*tracer).timerfdSettime},
		"timerfd_gettime":  {handle: (*tracer).timerfdGettime},

		"stat":       {handle: tellsTimes(1, timesInStat, countInStat)},
		"lstat":      {handle: tellsTimes(1, timesInStat, countInStat)},
		"fstat":      {handle: tellsTimes(1, timesInStat, countInStat)},
		"newfstatat": {handle: tellsTimes(2, timesInStat, countInStat)},
		"statx":      {handle: tellsTimes(4, timesInStatx, countInStatx)},
		"utime":      {handle: (*tracer).utime, when: isGiven(1)},
		"utimes":     {handle: setsTimes(1, time.Microsecond), when: isGiven(1)},
		"futimesat":  {handle: setsTimes(2, time.Microsecond), when: isGiven(2)},
		"utimensat":  {handle: setsTimes(2, time.Nanosecond), when: isGiven(2)},

		"socket":     {handle: (*tracer).makesDiag, when: append(equals(0, unix.AF_NETLINK), equals(2, unix.NETLINK_SOCK_DIAG)...)},
		"bind":       {handle: (*tracer).bind},
		"listen":     {handle: (*tracer).listen},
		"accept":     {handle: (*tracer).accept},
		"accept4":    {handle: (*tracer).accept},
		"connect":    {handle: (*tracer).connect},
		"sendto":     {handle: (*tracer).sendto, when: isGiven(4)},
		"setsockopt": {handle: (*tracer).setsockopt, when: equals(1, unix.SOL_SOCKET)},

		// Whoever uses io_uring falls back to epoll without it, as most container runtimes make them.
		"io_uring_setup":  {handle: func(_ *tracer, c *call) { c.answer(failure(unix.ENOSYS)) }},
		"futex_waitv":     {handle: unfollowed("futex_waitv"), when: isGiven(3)},
		"futex_wait":      {handle: unfollowed("futex_wait"), when: isGiven(4)},
		"io_pgetevents":   {handle: unfollowed("io_pgetevents"), when: isGiven(4)},
		"mq_timedreceive": {handle: unfollowed("mq_timedreceive"), when: isGiven(4)},
		"mq_timedsend":    {handle: unfollowed("mq_timedsend"), when: isGiven(4)},
		"io_getevents":    {handle: unfollowed("io_getevents"), when: isGiven(4)},
	}
}

func unfollowed(name string) func(*tracer, *call) {
	return func(t *tracer, c *call) { t.cannotFollow(c.process, "waits with a timeout in "+name) }
}

// trapsByNumber returns the traps of the calls that this processor has.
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

// returned follows a stop at the end of a call, which a handler has asked for by setting onReturn.
func (th *thread) returned() {
	onReturn := th.onReturn
	th.onReturn = nil
	c := callOf(th)
	if c != nil && onReturn != nil {
		onReturn(c.result())
	}
}

// descriptor is for the calls whose first argument is one.
func (c *call) descriptor() int { return int(int32(c.args[0])) }

func failure(errno unix.Errno) int64 { return -int64(errno) }

// answer gives the call a result. The kernel neither carries it out nor restarts it.
func (c *call) answer(result int64) {
	c.setResult(result)
	c.cancel()
	_ = unix.PtraceSetRegs(c.id, &c.PtraceRegs) // the thread may have been killed
}
