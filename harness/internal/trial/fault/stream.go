package fault

import (
	"context"
	"io"
	"net/http"
	"sync"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/trial/check"
	"github.com/tardy/tardy/harness/scenario"
)

// stream takes the place of a watch's body. It keeps reading from the server whatever the program is given,
// because the server closes a watch that is read too slowly.
type stream struct {
	request *proxy.Request
	frames  *proxy.Frames
	body    io.Closer

	mutex   sync.Mutex
	changed *sync.Cond
	queue   [][]byte
	held    bool
	err     error // what the program gets after the queue
}

// tap wraps the reply if it is one of the watches, and returns nil otherwise.
func (f *fault) tap(watches *scenario.Watches, r *proxy.Request, response *proxy.Response) *stream {
	pattern := &scenario.Request{Program: watches.Program, Verb: "watch", Resource: watches.Resource}
	if response == nil || response.Code() != http.StatusOK || !check.Matches(f.World.Roles(), pattern, r) {
		return nil
	}
	reply := response.HTTP
	s := &stream{request: r, frames: proxy.ReadFrames(reply.Body, reply.Header.Get("Content-Type")), body: reply.Body}
	s.changed = sync.NewCond(&s.mutex)
	reply.Body = s
	return s
}

// pump queues each frame, calling before and after around that. Both are told whether it is part of a streamed list.
func (s *stream) pump(before, after func(frame proxy.Frame, listing bool)) {
	listing := s.request.StreamsList()
	for {
		frame, err := s.frames.Next()
		if err != nil {
			s.finish(nil, err)
			return
		}
		before(frame, listing)
		s.update(func() {
			if s.err == nil {
				s.queue = append(s.queue, frame.Raw)
			}
		})
		listing = listing && !frame.EndsList()
		after(frame, listing)
	}
}

func (s *stream) update(change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change()
	s.changed.Broadcast()
}

// finish ends the stream after a last frame, and reports whether it had not ended before.
func (s *stream) finish(last []byte, err error) (first bool) {
	s.update(func() {
		first = s.err == nil
		if first {
			s.queue = append(s.queue, last)
			s.err = err
		}
	})
	return first
}

// A nil entry in the queue is where reading stops while the stream is held.
func (s *stream) hold() {
	s.update(func() {
		if !s.held {
			s.held = true
			s.queue = append(s.queue, nil)
		}
	})
}

func (s *stream) release() { s.update(func() { s.held = false }) }

func (s *stream) Read(buffer []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for {
		gone := s.request.Context().Err()
		switch {
		case gone != nil:
			return 0, gone
		case len(s.queue) == 0 && s.err != nil:
			return 0, s.err
		case len(s.queue) == 0, s.queue[0] == nil && s.held:
			s.changed.Wait()
		case len(s.queue[0]) == 0:
			s.queue = s.queue[1:]
		default:
			n := copy(buffer, s.queue[0])
			s.queue[0] = s.queue[0][n:]
			return n, nil
		}
	}
}

func (s *stream) Close() error { return s.body.Close() }

// streams is the set of a fault's open streams.
type streams struct{ open sync.Map }

func (all *streams) add(s *stream) {
	all.open.Store(s, true)
	context.AfterFunc(s.request.Context(), func() {
		s.update(func() {}) // wakes its reader
		all.open.Delete(s)
	})
}

func (all *streams) each(visit func(*stream)) {
	for s := range all.open.Range {
		visit(s.(*stream))
	}
}
