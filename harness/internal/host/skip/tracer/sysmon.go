//go:build linux && amd64

package tracer

import (
	"debug/buildinfo"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// sysmon is the thread of Go's runtime that naps while a program works, and looks whether a goroutine has run or has
// been in a system call for too long. Its naps, and its waking for each timer, would be most of all stops. So the tracer
// parks it in a nap: it leaves the thread stopped for a while, and across jumps for as long as it would find nothing.
type sysmon struct {
	// thread is nil until the first nap, and in a program that is not written in Go.
	thread   *thread
	isSought bool
	// parkedUntil is 0 unless it is parked. It is on the skipping clock, and moves on with each jump, up to parkedAtMost.
	parkedUntil, parkedAtMost time.Duration
	// isNeeded says that its naps are left as they are, until it has found all of the program idle.
	isNeeded bool
}

const (
	firstNap = 20 * time.Microsecond
	// parkingTime is half of the longest nap that sysmon takes by itself.
	parkingTime = 5 * time.Millisecond
	// longestParking lets it start the collection of garbage that is due every two minutes.
	longestParking = 10 * time.Second
)

// parkSysmon follows a call with a timeout.
func (t *tracer) parkSysmon(c *call) {
	m := &c.process.sysmon
	if !m.isSought && c.sleep.isNap && c.sleep.length == firstNap {
		m.isSought = true // the runtime starts it before any of the program's own code runs
		if c.process.isWrittenInGo() {
			m.thread = c.thread
		}
	}
	if m.thread != c.thread {
		return
	}
	m.isNeeded = m.isNeeded && c.sleep.isNap
	if m.isNeeded || !c.sleep.isNap {
		return
	}
	now := t.page.Now()
	m.parkedUntil, m.parkedAtMost = now+parkingTime, now+longestParking
	c.sleep = nil
	c.answer(0)
}

// isWrittenInGo takes that for granted of the servers, whose packagers may have made their files unreadable to buildinfo.
func (p *process) isWrittenInGo() bool {
	_, err := buildinfo.ReadFile(procPath(p.id, "exe"))
	return err == nil || p.role != wire.Program
}

func (th *thread) isParked() bool {
	return th.process.sysmon.thread == th && th.process.sysmon.parkedUntil != 0
}

// resumeIfDue returns when to call it again.
func (m *sysmon) resumeIfDue(now time.Duration) time.Duration {
	if m.parkedUntil > now {
		return m.parkedUntil
	}
	m.resume()
	return wire.Never
}

func (m *sysmon) resume() {
	if m.parkedUntil != 0 {
		m.parkedUntil = 0
		_ = ptrace(unix.PTRACE_CONT, m.thread.id, 0) // the thread may have been killed
	}
}

// prolong follows a jump, before which the program was seen to have no need of it.
func (m *sysmon) prolong(now time.Duration) {
	if m.parkedUntil != 0 {
		m.parkedUntil = min(now+parkingTime, m.parkedAtMost)
	}
}

// resumeNeededSysmons follows a look at all threads, and reports whether there was any to resume. An idle Go program has
// one thread in epoll, which keeps its timers, and the others in futexes. In any other call a thread may keep
// goroutines from running until sysmon takes its processor away.
func (t *tracer) resumeNeededSysmons() (hasResumed bool) {
	for _, p := range t.processes {
		if p.sysmon.parkedUntil != 0 && (!p.seen.inEpoll || p.seen.inOtherCall) {
			p.sysmon.isNeeded = true
			p.sysmon.resume()
			hasResumed = true
		}
	}
	return hasResumed
}
