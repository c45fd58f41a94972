package fault

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan"
)

func (l *late) holdCreate(a *absence, r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	// The controllers that put the default objects into namespaces have one worker each, so holding theirs would make other namespaces' objects
	// late too. Their create times out instead, and commits when the fault ends, as one that timed out may.
	defers := l.World.Roles()[r.Program] == plan.System && slices.Contains(l.World.Plan.NamespaceDefaults(r.Object.Namespace), r.Object)
	l.mutex.Lock()
	switch {
	case isClosed(a.arrived):
		l.mutex.Unlock()
		return next(r)
	case defers:
		a.deferred[r.Object] = func(ctx context.Context) error { return l.commit(ctx, r) }
	default:
		l.held[r] = a
	}
	l.mutex.Unlock()
	l.Withheld()
	l.missedWithin(past, r, miss{outcome: held, byName: true, subjects: l.subjectsFor(lack{id: r.Object, cause: a})})
	if defers {
		return proxy.Reply(r, statusFor(http.StatusGatewayTimeout, r)), nil
	}
	err := waitFor(r, a.arrived)
	l.mutex.Lock()
	delete(l.held, r)
	l.mutex.Unlock()
	if err != nil {
		return nil, err
	}
	return next(r)
}

// commit sends a deferred create. If the server refuses it the object has not arrived, which is not the programs' doing.
func (l *late) commit(ctx context.Context, r *proxy.Request) error {
	response, err := r.Replay(ctx)
	if err != nil {
		return err
	}
	if response.Code() >= http.StatusBadRequest && response.Code() != http.StatusConflict {
		l.World.Refused(r.Object, "let "+r.Object.String()+" arrive", errors.New(response.Message()))
	}
	return nil
}

// waitFor holds a request until the channel is closed, or its program gives up.
func waitFor(r *proxy.Request, channel <-chan struct{}) error {
	select {
	case <-channel:
		return nil
	case <-r.Context().Done():
		return r.Context().Err()
	}
}
