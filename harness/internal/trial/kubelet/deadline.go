package kubelet

import (
	"context"
	"errors"
	"time"

	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/trial/pod"
)

// watchDeadline stops the pod at its activeDeadlineSeconds, which may be set or lowered while it runs.
func (w *worker) watchDeadline(ctx context.Context) {
	began := w.world.Clock.Now()
	for {
		limited, cancel := ctx, func() {}
		deadline := w.observed.Latest().Spec.ActiveDeadlineSeconds
		if deadline != nil {
			limited, cancel = w.world.Meter.Limit(ctx, w.world.Plan.Scale(time.Duration(*deadline)*time.Second)-(w.world.Clock.Now()-began))
		}
		err := w.observed.Changes.Await(limited, func() bool { return !ptr.Equal(w.observed.Latest().Spec.ActiveDeadlineSeconds, deadline) })
		cancel()
		if err != nil {
			break
		}
	}
	if ctx.Err() == nil && !w.world.IsSuspended() {
		w.warn(overdueReason, overdueMessage)
		w.stop(pod.ErrOverdue)
	}
}

// The kubelet's words for a pod that has passed its deadline.
const (
	overdueReason  = "DeadlineExceeded"
	overdueMessage = "Pod was active on the node longer than the specified deadline"
)

func (w *worker) isOverdue() bool { return errors.Is(context.Cause(w.life), pod.ErrOverdue) }
