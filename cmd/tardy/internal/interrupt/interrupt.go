// Package interrupt turns the signals that ask Tardy to stop into the end of a context.
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// sameRequest is the time within which further signals count as the first. GNU timeout sends its signal to the process
// and then to its group, and a wrapper may pass on one that the terminal has sent to both of them.
const sameRequest = time.Second

// Context ends at the first signal, so that Tardy saves its results and cleans up. A later signal ends Tardy at once,
// and leaves its children to the watchdog.
func Context() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	stopSoonAfter(ctx, stop)
	return ctx
}

func stopSoonAfter(ctx context.Context, stopCatching func()) {
	context.AfterFunc(ctx, func() { time.AfterFunc(sameRequest, stopCatching) })
}
