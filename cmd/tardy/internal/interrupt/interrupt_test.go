package interrupt

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestSignalsAreCaughtUntilAMomentAfterTheFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stopped atomic.Bool
		ctx, signal := context.WithCancel(t.Context())
		stopSoonAfter(ctx, func() { stopped.Store(true) })
		time.Sleep(time.Hour)
		signal()
		time.Sleep(900 * time.Millisecond)
		if stopped.Load() {
			t.Error("a signal that was merely sent twice would end Tardy before it has saved its results")
		}
		time.Sleep(200 * time.Millisecond)
		if !stopped.Load() {
			t.Error("a second Ctrl-C would not end Tardy")
		}
	})
}
