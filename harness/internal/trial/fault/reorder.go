package fault

import (
	"context"
	"strings"

	"github.com/tardy/tardy/harness/scenario"
)

// reorder makes several objects late, and lets them arrive one by one in the plan's order.
type reorder struct{ *late }

func newReorder(f *fault) (effect, error) {
	var targets []*scenario.Target
	for _, name := range f.spec.Reorder {
		targets = append(targets, &scenario.Target{Object: name})
	}
	l, err := makeLate(f, targets...)
	return reorder{l}, err
}

func (r reorder) begin(ctx context.Context) (string, error) {
	var labels []string
	for _, a := range r.absences {
		labels = append(labels, a.label)
	}
	_, err := r.late.begin(ctx)
	return strings.Join(labels, ", ") + " are late", err
}

func (r reorder) end(ctx context.Context) (string, error) {
	last := len(r.absences) - 1
	for _, a := range r.absences[:last] {
		err := r.arrive(ctx, a)
		if err != nil {
			return "", err
		}
		if r.until != nil {
			r.until.Release() // a program that waited for all of them would never see the order
		}
		err = r.World.Sleep(ctx, r.spec.Gap.Min)
		if err != nil {
			return "", err
		}
	}
	return "", r.arrive(ctx, r.absences[last])
}
