package fault

import (
	"context"
	"io"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// expire ends watches as a compaction does: those that are open, and those that are opened while it is on.
type expire struct {
	*fault
	instant
	streams streams
}

func newExpire(f *fault) (effect, error) {
	return &expire{fault: f}, nil
}

func expired() metav1.Status {
	return apierrors.NewResourceExpired("The resourceVersion for the provided watch is too old.").Status()
}

func (e *expire) begin(context.Context) (string, error) {
	e.announce(e.spec.Expire.String() + " expires")
	e.streams.each(e.expire)
	return "", nil
}

func (e *expire) expire(s *stream) {
	if e.isActing() && s.finish(s.frames.Error(expired()), io.EOF) {
		e.missedWithin(past, s.request, miss{outcome: "410"})
	}
}

func (e *expire) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	response, err := next(r)
	tapped := e.tap(e.spec.Expire, r, response)
	if tapped == nil {
		return response, err
	}
	// A streamed list is let finish, so that every kind of informer gets its list and then loses its watch.
	follow := func() {
		e.streams.add(tapped)
		e.expire(tapped)
	}
	if !r.StreamsList() {
		follow()
	}
	go tapped.pump(func(proxy.Frame, bool) {}, func(frame proxy.Frame, _ bool) {
		if frame.EndsList() {
			follow()
		}
	})
	return response, nil
}
