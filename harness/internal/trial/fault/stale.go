package fault

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// stale queues the events of watches, bookmarks too. A streamed list goes through, as a list would.
type stale struct {
	*fault
	streams streams
}

func newStale(f *fault) (effect, error) {
	if f.spec.Stale.Mount != "" {
		return newStaleMount(f), nil
	}
	return &stale{fault: f}, nil
}

func (s *stale) begin(context.Context) (string, error) {
	return s.spec.Stale.String() + " falls behind", nil
}

func (s *stale) end(context.Context) (string, error) {
	s.streams.each((*stream).release)
	return s.spec.Stale.String() + " catches up", nil
}

func (s *stale) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	response, err := next(r)
	tapped := s.tap(s.spec.Stale, r, response)
	if tapped != nil {
		s.holdBack(tapped)
	}
	return response, err
}

// holdBack queues the watch's events while the fault is on.
func (s *stale) holdBack(tapped *stream) {
	r := tapped.request
	s.streams.add(tapped)
	go tapped.pump(func(frame proxy.Frame, listing bool) {
		if listing || !s.isActing() {
			return
		}
		tapped.hold()
		if isClosed(s.over) {
			tapped.release() // the end came between the look and the hold
		}
		id := r.Object
		if frame.Type != watch.Bookmark {
			id.Namespace = frame.Meta.Namespace
			id.Name = frame.Meta.Name
			s.missedWithin(past, r, miss{outcome: fmt.Sprintf("not told that %s was %s", id, strings.ToLower(string(frame.Type)))})
		}
	}, func(proxy.Frame, bool) {})
}
