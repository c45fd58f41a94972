package fault

import (
	"context"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/trial/apply"
)

// evict deletes a pod, and keeps its containers running until the fault ends or its grace period does, as when its
// kubelet is slow. A ReplicaSet does not wait for that before it makes another.
type evict struct {
	*fault
	evicted atomic.Pointer[object.Object]
}

func newEvict(f *fault) (effect, error) {
	e := &evict{fault: f}
	f.followReplicas()
	f.Kubelet.AddHold(e.holds)
	return e, nil
}

func (e *evict) is(pod *object.Object) bool {
	evicted := e.evicted.Load()
	return evicted != nil && pod != nil && pod.GetUID() == evicted.GetUID()
}

func (e *evict) holds(pod *object.Object, stage string) <-chan struct{} {
	if stage != faultkind.Stopping || !e.is(pod) {
		return nil
	}
	return e.over
}

func (e *evict) begin(ctx context.Context) (string, error) {
	programs := e.Programs.Named(e.named) // one of them runs in the pod
	pod := e.World.Mirror.Get(object.Pods.ID(programs[0].Workload.Namespace, e.pod))
	if pod == nil {
		return "the pod " + e.pod + " has gone already", nil
	}
	e.evicted.Store(pod)
	e.announce(podID(pod).String() + " is deleted, and goes on running")
	err := apply.Persist(ctx, true, func() error {
		return cluster.IgnoreMissing(e.World.Client.Core.Pods(pod.GetNamespace()).Delete(ctx, pod.GetName(), metav1.DeleteOptions{}))
	})
	for _, p := range programs {
		if err == nil {
			e.fired(p.Name)
		}
	}
	return "", err
}

// end returns once the pod has stopped, since only then does its successor have all the work.
func (e *evict) end(ctx context.Context) (string, error) {
	evicted := e.evicted.Load()
	if evicted == nil {
		return "", nil
	}
	limited, cancel := e.World.Meter.Limit(ctx, time.Duration(ptr.Deref(object.As[corev1.Pod](evicted).Spec.TerminationGracePeriodSeconds, 0))*time.Second)
	defer cancel()
	_ = e.World.Mirror.Await(limited, func() bool { return !e.is(e.World.Mirror.Get(podID(evicted))) }) // a finalizer may keep the object
	return "the pod " + e.pod + " has stopped", nil
}
