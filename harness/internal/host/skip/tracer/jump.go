//go:build linux && amd64

package tracer

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// shortestJump is about what a jump costs. A sleep that ends sooner is left to end by itself.
const shortestJump = 100 * time.Microsecond

// jump moves the clock to the next deadline if nobody has anything to do until then, and reports whether it did.
func (t *tracer) jump() bool {
	if t.page.Holds.Load() > 0 || t.nextDeadline() < t.page.Now()+shortestJump || !t.isIdle() {
		return false
	}
	if t.networks.isStale() {
		err := t.networks.refresh()
		if err != nil {
			t.cannotSeeSockets(err)
		}
		if err != nil || !t.isIdle() {
			return false
		}
	}
	// Tardy may have set a timer or taken a hold just before it was seen idle.
	next := t.nextDeadline()
	length := next - t.page.Now()
	if next >= wire.Never || length <= 0 || t.page.Holds.Load() > 0 || !t.fileTimes.admit(length, t.page.Offset()+length) {
		return false
	}
	clear(t.noted)
	t.page.Skipped.Add(int64(length))
	for _, p := range t.processes {
		t.tellOffset(p)
		p.sysmon.prolong(next)
	}
	return true
}

// needsRealPace reports whether somebody may be waiting for something that is not on the clock.
func (t *tracer) needsRealPace() bool {
	for _, p := range t.processes {
		if p.isLost || t.talksOutside(p) {
			return true
		}
	}
	return t.owesTicks() || t.awaitsSocketTimeout() || t.awaitsPort()
}

// deadline is when a sleep or a timer is due, and how much later than that it may end.
type deadline struct{ at, leeway time.Duration }

// nextDeadline counts sleeps that have been cut short too, since finding that out costs more than one short jump.
func (t *tracer) nextDeadline() time.Duration {
	now := t.page.Now()
	slack := t.page.Slack(now)
	t.deadlines = append(t.deadlines[:0], deadline{at: time.Duration(t.page.Next.Load())}, deadline{at: t.timerFiles.next()})
	for _, th := range t.threads {
		at := th.wakeAt(slack)
		switch {
		case at >= wire.Never:
		case th.process.sysmon.thread != nil && th.sleep.length >= longestNap:
			// Go rounds a wait down to whole milliseconds, and would need another jump for the rest.
			t.deadlines = append(t.deadlines, deadline{at: at + th.sleep.leeway})
		default:
			t.deadlines = append(t.deadlines, deadline{at: at, leeway: th.sleep.leeway})
		}
	}
	for _, p := range t.processes {
		t.deadlines = append(t.deadlines, deadline{at: p.nextTimer()})
	}
	return lastShared(t.deadlines)
}

// lastShared returns the last deadline that can share a jump with all the earlier ones. For each timer of a Go program,
// one thread waits for whole milliseconds and another for the exact time, which would otherwise take two or three jumps.
func lastShared(deadlines []deadline) time.Duration {
	limit := wire.Never
	for _, d := range deadlines {
		limit = min(limit, d.at+d.leeway)
	}
	var last time.Duration
	for _, d := range deadlines {
		if d.at <= limit {
			last = max(last, d.at)
		}
	}
	return last
}

// longestNap is more than the pauses that Go's runtime makes before it looks for work that is stuck.
const longestNap = 11 * time.Millisecond

func (th *thread) wakeAt(slack time.Duration) time.Duration {
	switch {
	case th.sleep == nil || th.sleep.isDue || th.isPaused || th.isInterrupted:
		return wire.Never
	case th.process.role == wire.Program || th.sleep.isNap:
		return th.sleep.deadline
	}
	return th.sleep.deadline + slack
}

// wakeDue ends the sleeps and fires the timers that are due, and returns how long it is until the next.
func (t *tracer) wakeDue() time.Duration {
	now := t.page.Now()
	slack := t.page.Slack(now)
	next := wire.Never
	var due []*thread
	for _, th := range t.threads {
		at := th.wakeAt(slack)
		switch {
		case at <= now:
			due = append(due, th)
		case at < next && th.sleep.offset != t.page.Offset(): // otherwise the kernel ends it on time
			next = at
		}
	}
	t.fireTimerFiles(now) // first, so that a wait for one of them that ends at the same time finds it ready
	next = min(next, t.timerFiles.next())
	slices.SortFunc(due, func(a, b *thread) int { return cmp.Compare(a.sleep.deadline, b.sleep.deadline) })
	for _, th := range due {
		t.wake(th)
	}
	for _, p := range t.processes {
		p.fireTimers(now)
		next = min(next, p.nextTimer(), p.sysmon.resumeIfDue(now))
	}
	return min(next, t.wakeTardy(now)) - now
}

func (t *tracer) wake(th *thread) {
	switch {
	case th.sleep.offset == t.page.Offset():
		th.sleep.isDue = true
	case th.mayBeInSleep():
		th.isInterrupted = unix.PtraceInterrupt(th.id) == nil
		t.restless = th
	default:
		th.sleep = nil
	}
}

// wakeTardy returns when to call it again.
func (t *tracer) wakeTardy(now time.Duration) time.Duration {
	next := time.Duration(t.page.Next.Load())
	if next > now {
		return next
	}
	if next != t.told {
		t.told = next
		t.ask(wire.Question{Kind: wire.Due})
	}
	return wire.Never
}
