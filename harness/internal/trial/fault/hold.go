package fault

import (
	"context"
	"errors"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// hold keeps requests from the server, or only their replies from the program, until the fault ends. One whose program gives up meanwhile is never sent.
type hold struct{ *selection }

func newHold(f *fault) (effect, error) { return hold{newSelection(f, f.spec.Hold)}, nil }

func (h hold) begin(context.Context) (string, error) { return h.what() + " is held", nil }
func (h hold) end(context.Context) (string, error)   { return h.what() + " goes through", nil }

func (h hold) what() string {
	if h.spec.Reply {
		return "the reply to " + h.pattern.String()
	}
	return h.pattern.String()
}

func (h hold) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	if !h.takes(r) {
		return next(r)
	}
	if h.spec.Reply {
		return h.holdReply(r, next)
	}
	err := h.wait(r)
	if err != nil {
		return nil, err
	}
	return next(r)
}

func (h hold) holdReply(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	response, err := next(r)
	if err != nil {
		return nil, err
	}
	err = h.wait(r)
	if err != nil {
		return nil, errors.Join(err, response.HTTP.Body.Close())
	}
	return response, nil
}

func (h hold) wait(r *proxy.Request) error {
	h.took(r, held)
	return waitFor(r, h.over)
}
