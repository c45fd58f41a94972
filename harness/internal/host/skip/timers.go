package skip

import (
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// timers holds Tardy's own timers. Each fires by the machine's time, unless the tracer says first that it is due.
type timers struct {
	page *wire.Page

	mutex sync.Mutex
	// pending has the earliest first.
	pending []*timer
	alarm   *time.Timer
}

type timer struct {
	due  time.Duration
	call func()
}

func (t *timers) add(duration time.Duration, call func()) (stop func()) {
	added := &timer{due: t.page.Now() + min(duration, wire.Never/2), call: call}
	t.change(func() {
		at := sort.Search(len(t.pending), func(i int) bool { return t.pending[i].due > added.due })
		t.pending = slices.Insert(t.pending, at, added)
	})
	return func() {
		t.change(func() { t.pending = slices.DeleteFunc(t.pending, func(other *timer) bool { return other == added }) })
	}
}

func (t *timers) fire() {
	t.change(func() {
		for len(t.pending) > 0 && t.pending[0].due <= t.page.Now() {
			go t.pending[0].call()
			t.pending = t.pending[1:]
		}
	})
}

// change tells the tracer, after the change, which timer is next.
func (t *timers) change(change func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	change()
	if t.alarm != nil {
		t.alarm.Stop()
	}
	next := wire.Never
	if len(t.pending) > 0 {
		next = t.pending[0].due
		t.alarm = time.AfterFunc(next-t.page.Now(), t.fire)
	}
	t.page.Next.Store(int64(next))
}

// Clock returns a clock that starts now and moves with the control plane's.
func (k *Keeper) Clock() clock.Clock { return skipping{Keeper: k, began: k.page.Now()} }

type skipping struct {
	*Keeper
	began time.Duration
}

func (s skipping) Now() time.Duration { return s.page.Now() - s.began }
func (s skipping) Wall() time.Time    { return time.Now().Add(s.Skipped()) }

// Slack is there to save jumps. While the clock is held there are none, and being late would only cost real time.
func (s skipping) Slack() time.Duration {
	if s.page.Holds.Load() > 0 {
		return 0
	}
	return s.page.Slack(s.page.Now())
}

func (s skipping) AfterFunc(duration time.Duration, call func()) func() {
	return s.timers.add(duration, call)
}
