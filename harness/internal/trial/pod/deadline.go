package pod

import (
	"context"
	"errors"
	"time"
)

// watchDeadline stops the pod at its activeDeadlineSeconds, which may be set or lowered while it runs.
func (w *worker) watchDeadline(ctx context.Context) {
	began := w.World.Clock.Now()
	for ctx.Err() == nil {
		limited, cancel := ctx, func() {}
		deadline := w.latest.Load().Spec.ActiveDeadlineSeconds
		if deadline != nil {
			limited, cancel = w.World.Meter.Limit(ctx, w.World.Plan.Scale(time.Duration(*deadline)*time.Second)-(w.World.Clock.Now()-began))
		}
		select {
		case <-w.deadlineChanged:
		case <-limited.Done():
			if ctx.Err() == nil && !w.World.IsSuspended() {
				w.warn(overdueReason, overdueMessage)
				w.stop(errOverdue)
			}
			cancel()
			return
		}
		cancel()
	}
}

// The kubelet's words for a pod that has passed its deadline.
const (
	overdueReason  = "DeadlineExceeded"
	overdueMessage = "Pod was active on the node longer than the specified deadline"
)

func (w *worker) isOverdue() bool { return errors.Is(context.Cause(w.life), errOverdue) }
