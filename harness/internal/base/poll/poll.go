// Package poll waits for states that announce themselves by no event.
package poll

import (
	"context"
	"fmt"
	"time"

	"github.com/tardy/tardy/harness/internal/base/clock"
)

// Until calls probe until it returns nil, quickly at first. When ctx ends it returns why, with the probe's last error.
func Until(ctx context.Context, probe func() error) error {
	return until(ctx, time.Millisecond, 25*time.Millisecond, probe)
}

// Patiently is Until for a probe that loads the server, and may fail for long.
func Patiently(ctx context.Context, probe func() error) error {
	return until(ctx, time.Millisecond, 200*time.Millisecond, probe)
}

// Every is Until for a costly probe, which it calls no more often than the interval says.
func Every(ctx context.Context, interval time.Duration, probe func() error) error {
	return until(ctx, interval, interval, probe)
}

func until(ctx context.Context, shortest, longest time.Duration, probe func() error) error {
	var last error
	for pause := shortest; ; pause = min(2*pause, longest) {
		release := clock.From(ctx).Hold() // a client may wait for a timer of its own before it tries again
		err := probe()
		release()
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		ended := Sleep(ctx, pause)
		if ended != nil {
			return fmt.Errorf("%w: %w", ended, last)
		}
	}
}

// Sleep pauses between two polls, for the duration plus the Slack of the context's clock, or returns why ctx ended first.
func Sleep(ctx context.Context, duration time.Duration) error {
	return clock.Nap(ctx, clock.From(ctx), duration)
}
