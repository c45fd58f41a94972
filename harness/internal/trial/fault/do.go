package fault

import (
	"context"

	"github.com/tardy/tardy/harness/internal/plan"
)

// do runs steps at a moment that a trigger picks, such as between two of a program's requests.
type do struct {
	*fault
	instant
}

func newDo(f *fault) (effect, error) {
	return do{fault: f}, nil
}

func (d do) begin(ctx context.Context) (string, error) {
	d.announce("")
	for i, step := range d.spec.Do {
		ok, err := d.RunStep(ctx, plan.Index(d.path()+".do", i), step)
		if err != nil || !ok {
			return "", err
		}
	}
	d.fired("")
	return "", nil
}
