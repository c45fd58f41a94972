package program

import (
	"syscall"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/host/process"
)

func TestASignalExplainsOnlyTheExitThatFollowsIt(t *testing.T) {
	for _, c := range []struct {
		signal syscall.Signal
		code   int
		after  time.Duration
		want   int
	}{
		{syscall.SIGKILL, 137, time.Hour, 1},
		{syscall.SIGTERM, 0, 20 * time.Second, 1},
		{syscall.SIGTERM, 1, time.Minute, 0},
		{syscall.SIGHUP, 1, 10 * time.Millisecond, 1},
		{syscall.SIGHUP, 1, 2 * time.Second, 0},
	} {
		got := killer([]sent{{signal: c.signal, fault: 1}}, process.Exit{Code: c.code}, c.after, nil)
		if got != c.want {
			t.Errorf("%+v gives the fault %d", c, got)
		}
	}
}
