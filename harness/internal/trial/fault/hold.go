package fault

import (
	"context"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// hold keeps requests from the server until the fault ends. One whose program gives up meanwhile is never sent.
type hold struct{ *selection }

func newHold(f *fault) (effect, error) { return hold{newSelection(f, f.spec.Hold)}, nil }

func (h hold) begin(context.Context) (string, error) { return h.pattern.String() + " is held", nil }
func (h hold) end(context.Context) (string, error)   { return h.pattern.String() + " goes through", nil }

func (h hold) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	if h.takes(r) {
		h.took(r, held)
		err := waitFor(r, h.over)
		if err != nil {
			return nil, err
		}
	}
	return next(r)
}
