//go:build linux && amd64

package tracer

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// movesWithClock is false for the clocks that measure CPU time.
func movesWithClock(clock int32) bool {
	return clock >= 0 && clock <= unix.CLOCK_TAI && clock != unix.CLOCK_PROCESS_CPUTIME_ID && clock != unix.CLOCK_THREAD_CPUTIME_ID
}

// readsItself reports whether a call comes from the program. One from the vDSO has its offset added there.
func (t *tracer) readsItself(c *call) bool {
	place := int64(c.PC()) - c.process.vdso
	return place < 0 || place > t.vdso.size
}

func (t *tracer) clockGettime(c *call) {
	clock := int32(c.args[0])
	if movesWithClock(clock) && t.readsItself(c) && c.args[1] != 0 {
		c.process.storeTime(c.args[1], wire.Read(clock)+t.page.Offset(), time.Nanosecond)
		c.answer(0)
	}
}

func (t *tracer) gettimeofday(c *call) {
	c.process.storeTime(c.args[0], wire.Read(unix.CLOCK_REALTIME)+t.page.Offset(), time.Microsecond)
	c.process.store(c.args[1], 0) // the time zone
	c.answer(0)
}

func (t *tracer) timeInSeconds(c *call) {
	seconds := int64((wire.Read(unix.CLOCK_REALTIME) + t.page.Offset()) / time.Second)
	c.process.store(c.args[0], seconds)
	c.answer(seconds)
}
