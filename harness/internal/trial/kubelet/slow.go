package kubelet

import (
	"context"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// noteDeletion is a listener of the mirror, so it knows of a deletion before any worker has the pod that comes in its place.
func (k *Kubelet) noteDeletion(update object.Update) {
	isDeleted := update.New == nil || update.New.GetDeletionTimestamp() != nil
	if update.ID.Resource == object.Pods.Key() && isDeleted && object.IsInService(update.Old) && k.world.HasSlowPods() {
		k.hasLostPod.Store(true)
	}
}

// awaitSlowStart keeps an idle pod Pending for the plan's slowPods. Those of a first install have nobody to replace, and are spared.
func (w *worker) awaitSlowStart(ctx context.Context) {
	if !w.hasLostPod.Load() {
		return
	}
	delay := w.world.Plan.Cluster.SlowPods
	w.NoteSlowStart(w.world.Clock.Now() + delay)
	w.showStatus()
	_ = w.world.Sleep(ctx, delay) // the caller looks at ctx
}
