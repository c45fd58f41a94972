package fault

import (
	"context"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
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
	f.toNotice = faultkind.ToNoticeSilence
	return &silent{fault: f, done: make(chan struct{})}, nil
}

func (s *silent) begin(ctx context.Context) (string, error) {
	s.silence()
	return "", s.await(ctx, func(ctx context.Context) error { return awaitClosed(ctx, s.done) })
}

func (s *silent) silence() {
	s.silencing.Lock()
	defer s.silencing.Unlock()
	if isClosed(s.done) {
		return
	}
	programs := s.Programs.Named(s.named)
	for _, p := range programs {
		if p.Listener.In(s.pod).Silence() {
			s.announce("the connections of " + s.named + " go silent")
			s.fired(p.Name, s.serverNames(programs)...)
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
