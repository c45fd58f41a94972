package fault

import (
	"context"
	"fmt"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// delay makes each request wait before the server sees it. One that is waiting when the fault ends waits on.
type delay struct{ *selection }

func newDelay(f *fault) (effect, error) { return delay{newSelection(f, f.spec.Delay)}, nil }

func (d delay) begin(context.Context) (string, error) {
	return fmt.Sprintf("%s is delayed by %s", d.pattern, d.spec.By), nil
}

func (d delay) end(context.Context) (string, error) {
	return d.pattern.String() + " is no longer delayed", nil
}

func (d delay) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	if d.takes(r) {
		d.took(r, "delayed")
		err := d.World.Sleep(r.Context(), d.spec.By.Min)
		if err != nil {
			return nil, err
		}
	}
	return next(r)
}
