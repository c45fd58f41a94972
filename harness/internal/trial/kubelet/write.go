package kubelet

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// retryPause is for a write that the server has refused, as it does while a webhook is down.
const retryPause = 100 * time.Millisecond

// keepStatus writes the pod's status after each change, and removes the pod once it is deleted and has stopped.
func (w *worker) keepStatus(ctx context.Context) error {
	for changed := w.observed.Changes.Next(); !w.observed.IsGone(); changed = w.observed.Changes.Next() {
		pod := w.observed.Latest()
		if !w.needsNoRetry(ctx, pod, w.writeStatus(ctx, pod)) {
			_ = w.world.Nap(ctx, retryPause) // the next lines see the trial's end
			world.Wake(w.changed)
		}
		select {
		case <-w.changed:
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

func (w *worker) writeStatus(ctx context.Context, pod *corev1.Pod) error {
	w.noteIdle(pod)
	switch {
	case hasEnded(pod) && pod.DeletionTimestamp != nil:
		defer w.world.Meter.Work()()
		options := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
		return w.world.Client.Core.Pods(pod.Namespace).Delete(ctx, pod.Name, options)
	case hasEnded(pod):
		return nil
	}
	current := w.world.Mirror.Get(w.id)
	held := !w.hasReadyContainer() || current != nil && w.Held(current)
	return w.changeStatus(ctx, pod, func(next *corev1.Pod) {
		w.fillStatus(next, held)
		// Where nothing runs, what a step or a program has written into the status of a running pod stays.
		if w.isIdle() && isRunningAlike(pod, next) {
			next.Status = pod.Status
		}
	})
}

func isRunningAlike(a, b *corev1.Pod) bool {
	isUp := func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodRunning && len(pod.Status.ContainerStatuses) > 0
	}
	return isUp(a) && isUp(b) && a.Status.ContainerStatuses[0].Ready == b.Status.ContainerStatuses[0].Ready && isTrue(a, corev1.PodReady) == isTrue(b, corev1.PodReady)
}

// changeStatus writes what change makes of a copy of the pod, if that is something else and no fault keeps it back.
func (k *Kubelet) changeStatus(ctx context.Context, pod *corev1.Pod, change func(*corev1.Pod)) error {
	next := pod.DeepCopy()
	change(next)
	if equality.Semantic.DeepEqual(&pod.Status, &next.Status) || !k.world.Omissions.AllowsStatus(next) {
		return nil
	}
	defer k.world.Meter.Work()()
	_, err := k.world.Client.Core.Pods(pod.Namespace).UpdateStatus(ctx, next, metav1.UpdateOptions{})
	return err
}

// needsNoRetry takes the outcome of a write, and records a refusal once for each version of the pod.
func (k *Kubelet) needsNoRetry(ctx context.Context, pod *corev1.Pod, err error) bool {
	if cluster.IgnoreMissing(err) == nil || ctx.Err() != nil || apierrors.IsConflict(err) { // a newer pod is on its way here
		return true
	}
	_, isKnown := k.refused.LoadOrStore(pod.ResourceVersion, true)
	if !isKnown {
		id := object.Pods.ID(pod.Namespace, pod.Name)
		k.world.Refused(id, "do the kubelet's work for "+id.String(), err)
	}
	return false
}

// noteIdle records a pod that would end by itself if anything ran in it, so that nobody is blamed for waiting for that.
func (w *worker) noteIdle(pod *corev1.Pod) {
	isUp := pod.Status.Phase == corev1.PodRunning && isTrue(pod, corev1.PodReady)
	neverEnds := w.isIdle() && isUp && pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
	if neverEnds != w.neverEnds && pod.DeletionTimestamp == nil {
		w.neverEnds = neverEnds
		w.world.Record(trace.Event{Type: trace.IdlePod, Object: w.id, Failed: neverEnds, Through: w.observed.Through})
	}
}
