package wire

import (
	"fmt"
	"math"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Never is a time that does not come.
const Never = time.Duration(math.MaxInt64 / 2)

// Page is the memory that Tardy and the tracer share. Its times are as Now gives them.
type Page struct {
	// Skipped is the sum of the jumps so far, and is the only field that the tracer writes.
	Skipped atomic.Int64
	// Holds counts the reasons for keeping the real pace, and InFlight the requests that a follower is working on.
	Holds, InFlight atomic.Int64
	// Next is when the earliest of Tardy's timers is due.
	Next atomic.Int64
	// LastActivity is when something last happened that was not housekeeping.
	LastActivity atomic.Int64
	// MostSlack limits Slack.
	MostSlack atomic.Int64
}

// Map returns the page that a file holds, and makes the file long enough for it. The page is never unmapped, so that a
// timer may outlive its clock.
func Map(file *os.File) (*Page, error) {
	size := int(unsafe.Sizeof(Page{}))
	err := file.Truncate(int64(size))
	if err != nil {
		return nil, fmt.Errorf("making room for the clock's shared memory: %w", err)
	}
	memory, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("mapping the clock's shared memory: %w", err)
	}
	return (*Page)(unsafe.Pointer(&memory[0])), nil
}

// Read returns the time on one of the machine's clocks, or 0 if there is no such clock.
func Read(clock int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(clock, &now)
	return time.Duration(now.Nano())
}

// Offset is how far the skipping clock is ahead of the machine's.
func (p *Page) Offset() time.Duration { return time.Duration(p.Skipped.Load()) }

// Now returns the monotonic time that the traced processes see.
func (p *Page) Now() time.Duration { return Read(unix.CLOCK_MONOTONIC) + p.Offset() }

// Slack returns how late housekeeping may be. It is a tenth of the time for which nothing has happened, so whatever
// follows from an event is hardly delayed.
func (p *Page) Slack(now time.Duration) time.Duration {
	if p.InFlight.Load() > 0 {
		return 0
	}
	quiet := now - time.Duration(p.LastActivity.Load())
	return max(0, min(quiet/10, time.Duration(p.MostSlack.Load())))
}
