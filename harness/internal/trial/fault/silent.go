package fault

import (
	"context"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// What a correct program may need to notice a silent connection. Go's clients ping after 30 s and wait for 15 s more.
// Others end a watch themselves after five minutes, which only the skipping clock has time for.
const (
	untilPingFails     = time.Minute
	untilWatchTimesOut = 6 * time.Minute
)

// silent lets a program's open connections die without a sign, as when a load balancer forgets them.
type silent struct {
	*fault
	instant
	silencing sync.Mutex
	// done is closed once there was a connection to silence.
	done chan struct{}
}

func newSilent(f *fault) (effect, error) {
	f.toNotice = untilPingFails
	if f.World.Plan.Skips() {
		f.toNotice = untilWatchTimesOut
	}
	return &silent{fault: f, done: make(chan struct{})}, nil
}

func (s *silent) begin(ctx context.Context) (string, error) {
	s.silence()
	return "", s.await(ctx, func(ctx context.Context) error {
		select {
		case <-s.done:
		case <-ctx.Done():
		}
		if isClosed(s.done) {
			return nil
		}
		return context.Cause(ctx)
	})
}

func (s *silent) silence() {
	s.silencing.Lock()
	defer s.silencing.Unlock()
	if isClosed(s.done) {
		return
	}
	for _, p := range s.Programs.Named(s.named) {
		if p.Listener.Silence() {
			s.announce("the connections of " + s.named + " go silent")
			s.fired(p.Name)
		}
	}
	if isClosed(s.begun) {
		close(s.done)
	}
}

// intercept takes the first connection of a program that had none when the fault began.
func (s *silent) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	if s.on.Load() && s.counts(r.Program) {
		s.silence()
	}
	return next(r)
}
