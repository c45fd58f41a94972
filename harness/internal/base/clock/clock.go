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
	// Wall returns the date and time that the programs see.
	Wall() time.Time
	// Slack returns how much later than usual a poll may come now. A clock that skips is as slow as its busiest poll.
	Slack() time.Duration
	// Hold keeps the clock from skipping until release is called. It is for waits on timers that are not this clock's.
	Hold() (release func())
}

type machine struct{ began time.Time }

// Real returns a clock that starts now and runs at the machine's pace.
func Real() Clock { return machine{began: time.Now()} }

func (m machine) Now() time.Duration { return time.Since(m.began) }

func (machine) Wall() time.Time      { return time.Now() }
func (machine) Slack() time.Duration { return 0 }
func (machine) Hold() func()         { return func() {} }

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

// Nap is Sleep for the pause between two polls, which may last longer while nothing happens.
func Nap(ctx context.Context, c Clock, duration time.Duration) error {
	return Sleep(ctx, c, duration+c.Slack())
}

type key struct{}

// Into returns a context that carries the clock, for code that runs both in and between trials.
func Into(ctx context.Context, c Clock) context.Context { return context.WithValue(ctx, key{}, c) }

// From returns the clock that the context carries, or else a real one.
func From(ctx context.Context) Clock {
	c, isThere := ctx.Value(key{}).(Clock)
	if !isThere {
		return Real()
	}
	return c
}
