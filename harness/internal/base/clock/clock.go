// Package clock is the one source of time for a trial: its faults' lengths, its limits and the stamps in its trace.
// Starting servers and downloading binaries are not part of a trial, and use the machine's time directly.
package clock

import (
	"context"
	"time"
)

// Clock tells the time since a trial began, and calls functions later.
type Clock interface {
	Now() time.Duration
	// AfterFunc calls the function once the duration has passed, unless stop is called first.
	AfterFunc(duration time.Duration, call func()) (stop func())
}

type machine struct{ began time.Time }

// Real returns a clock that starts now and runs at the machine's pace.
func Real() Clock { return machine{began: time.Now()} }

func (m machine) Now() time.Duration { return time.Since(m.began) }

func (machine) AfterFunc(duration time.Duration, call func()) func() {
	timer := time.AfterFunc(duration, call)
	return func() { timer.Stop() }
}

// WithTimeout returns a context that ends after the duration, with context.DeadlineExceeded as its cause.
func WithTimeout(ctx context.Context, c Clock, duration time.Duration) (context.Context, context.CancelFunc) {
	limited, cancel := context.WithCancelCause(ctx)
	stop := c.AfterFunc(duration, func() { cancel(context.DeadlineExceeded) })
	return limited, func() {
		stop()
		cancel(nil)
	}
}

// Sleep waits for the duration, or returns why ctx ended first.
func Sleep(ctx context.Context, c Clock, duration time.Duration) error {
	limited, cancel := WithTimeout(ctx, c, duration)
	defer cancel()
	<-limited.Done()
	return context.Cause(ctx)
}
