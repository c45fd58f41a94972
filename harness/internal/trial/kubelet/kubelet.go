// Package kubelet stands in for the scheduler and the kubelet. It moves pods through their states and runs nothing.
package kubelet

import (
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Kubelet looks after the pods of one trial.
type Kubelet struct {
	world *world.World
	queue workqueue.TypedRateLimitingInterface[object.ID]
	// holds are asked whether a pod must not be Ready. They are all added before Start.
	holds []func(pod *object.Object) bool

	mutex   sync.Mutex
	waiting map[object.ID]map[object.ID]func() // by pod and missing volume, what ends the need
}

// New returns a kubelet that has not started.
func New(w *world.World) *Kubelet {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedItemBasedRateLimiter[object.ID]())
	context.AfterFunc(w.Context(), queue.ShutDown)
	return &Kubelet{world: w, queue: queue, waiting: map[object.ID]map[object.ID]func(){}}
}

// AddHold adds a reason for which pods may be kept from being Ready.
func (k *Kubelet) AddHold(hold func(pod *object.Object) bool) { k.holds = append(k.holds, hold) }

// Held reports whether the pod is kept from being Ready.
func (k *Kubelet) Held(pod *object.Object) bool {
	held := false
	for _, hold := range k.holds {
		held = hold(pod) || held // each is asked, since each records its own misses
	}
	return held
}

// Start follows the pods until the trial ends.
func (k *Kubelet) Start() {
	k.world.Mirror.Listen(nil, func(update object.Update) {
		if update.ID.Resource == object.Pods.Key() {
			k.queue.Add(update.ID)
		}
		k.mutex.Lock()
		defer k.mutex.Unlock()
		for pod, volumes := range k.waiting {
			if volumes[update.ID] != nil {
				k.queue.Add(pod)
			}
		}
	})
	k.world.Go(func(ctx context.Context) error {
		for {
			id, shutdown := k.queue.Get()
			if shutdown || ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if cluster.IgnoreMissing(k.sync(ctx, id)) != nil {
				k.queue.AddRateLimited(id)
			} else {
				k.queue.Forget(id)
			}
			k.queue.Done(id)
		}
	})
}

// Revisit looks at every pod again, after a hold has changed.
func (k *Kubelet) Revisit() {
	for _, pod := range k.world.Mirror.List(object.Pods.ID("", "")) {
		k.queue.Add(object.Pods.ID(pod.GetNamespace(), pod.GetName()))
	}
}

func (k *Kubelet) sync(ctx context.Context, id object.ID) error {
	o, pod := k.world.Mirror.Get(id), &corev1.Pod{}
	if o == nil {
		k.wait(id, nil, nil)
		return nil
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, pod); err != nil {
		return err
	}
	pods := k.world.Client.Core.Pods(id.Namespace)
	finished := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	var missing []object.ID
	if pod.Status.Phase == corev1.PodPending {
		missing = slices.DeleteFunc(manifest.Required(pod), func(volume object.ID) bool {
			// Nearly every pod mounts the root CA, and none would ever run where its publisher is turned off.
			unpublished := volume.Name == plan.RootCA && !slices.Contains(k.world.Plan.Furniture(id.Namespace), volume)
			return unpublished || k.world.Mirror.Get(volume) != nil
		})
	}
	switch _, standsIn := k.world.Cluster.(cluster.Managed); {
	case !standsIn:
		k.wait(id, o, missing) // a real kubelet does the rest
		return nil
	case pod.DeletionTimestamp != nil && !finished && pod.Spec.NodeName != "":
		pod.Status = stopped(pod)
	case pod.DeletionTimestamp != nil:
		return pods.Delete(ctx, id.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	case finished, len(pod.Spec.SchedulingGates) > 0:
		return nil
	case pod.Spec.NodeName == "":
		return pods.Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: id.Name, UID: pod.UID}, Target: corev1.ObjectReference{Kind: "Node", Name: cluster.NodeName},
		}, metav1.CreateOptions{})
	default:
		k.wait(id, o, missing)
		if !advance(pod, len(missing) == 0, !k.Held(o)) {
			return nil
		}
	}
	_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// wait makes the pod's open needs equal the volumes that are missing.
func (k *Kubelet) wait(id object.ID, pod *object.Object, missing []object.ID) {
	k.mutex.Lock()
	before := k.waiting[id]
	k.mutex.Unlock()
	now := map[object.ID]func(){}
	for _, volume := range missing {
		if now[volume] == nil {
			now[volume] = before[volume]
		}
		if now[volume] == nil {
			now[volume] = k.world.Needs.Add(world.Need{
				Program: world.Kubelet, Object: volume, Effect: fmt.Sprintf("%s cannot start without %s", id, volume),
				Through: append([]object.ID{id}, k.world.Mirror.Owners(pod)...),
			})
		}
	}
	for volume, met := range before {
		if now[volume] == nil {
			met()
		}
	}
	k.mutex.Lock()
	if k.waiting[id] = now; len(now) == 0 {
		delete(k.waiting, id)
	}
	k.mutex.Unlock()
	// One may have arrived before the listener knew that the pod waits for it.
	if slices.ContainsFunc(missing, func(volume object.ID) bool { return k.world.Mirror.Get(volume) != nil }) {
		k.queue.Add(id)
	}
}
