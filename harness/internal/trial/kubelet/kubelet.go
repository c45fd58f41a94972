// Package kubelet stands in for the scheduler and the kubelet. It moves pods through their states, and hands those in
// which something is to run to a Runtime.
package kubelet

import (
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Runtime does the kubelet's work for the pods in which something runs.
type Runtime interface {
	// Runs reports whether the pod is such a one.
	Runs(*corev1.PodSpec) bool
	// Update tells it the latest state of each pod that has been scheduled, or with nil that the pod is gone.
	Update(id object.ID, pod *corev1.Pod) error
}

// Kubelet looks after the pods of one trial.
type Kubelet struct {
	// Runtime is nil unless it is set before Start.
	Runtime Runtime

	world *world.World
	queue workqueue.TypedRateLimitingInterface[object.ID]
	// holds are all added before Start.
	holds []Hold

	mutex   sync.Mutex
	waiting map[object.ID]map[object.ID]func() // by pod and missing volume, what ends the need

	// Only the worker touches these. refused holds the version of each pod whose change the server has refused, and
	// idle the pods that are meant to end and are up.
	refused map[object.ID]string
	idle    map[object.ID]bool
}

// New returns a kubelet that has not started.
func New(w *world.World) *Kubelet {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedItemBasedRateLimiter[object.ID]())
	context.AfterFunc(w.Context(), queue.ShutDown)
	return &Kubelet{world: w, queue: queue, waiting: map[object.ID]map[object.ID]func(){}, refused: map[object.ID]string{}, idle: map[object.ID]bool{}}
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
			k.work(ctx, id)
		}
	})
}

// Revisit looks at every pod again, after a hold has changed.
func (k *Kubelet) Revisit() {
	for _, pod := range k.world.Mirror.List(object.Pods.ID("", "")) {
		k.queue.Add(object.Pods.ID(pod.GetNamespace(), pod.GetName()))
	}
}

func (k *Kubelet) work(ctx context.Context, id object.ID) {
	defer k.queue.Done(id)
	defer k.world.Meter.Work()()
	o := k.world.Mirror.Get(id)
	if o == nil {
		k.wait(id, nil, nil)
		k.queue.Forget(id)
		k.handOver(id, nil)
		return
	}
	err := cluster.IgnoreMissing(k.sync(ctx, id, o))
	if err == nil {
		k.queue.Forget(id)
		return
	}
	if ctx.Err() == nil && !apierrors.IsConflict(err) && k.refused[id] != o.GetResourceVersion() {
		k.refused[id] = o.GetResourceVersion()
		k.world.Refused(id, "do the kubelet's work for "+id.String(), err)
	}
	k.queue.AddRateLimited(id)
}

func (k *Kubelet) sync(ctx context.Context, id object.ID, o *object.Object) error {
	pod := &corev1.Pod{}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, pod)
	if err != nil {
		return fmt.Errorf("reading the pod: %w", err)
	}
	if pod.Spec.NodeName != "" && k.handOver(id, pod) {
		return nil
	}
	missing := k.missing(pod)
	if !k.world.Plan.Can(capability.StandInKubelet) {
		k.wait(id, o, missing) // a real kubelet does the rest
		return nil
	}
	k.noteIdle(id, o, pod)
	pods := k.world.Client.Core.Pods(id.Namespace)
	before := pod.Status.DeepCopy()
	finished := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	switch {
	case pod.DeletionTimestamp != nil && !finished && pod.Spec.NodeName != "":
		pod.Status = stopped(pod, k.world.Timestamp())
	case pod.DeletionTimestamp != nil:
		return pods.Delete(ctx, id.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	case finished, len(pod.Spec.SchedulingGates) > 0:
		return nil
	case pod.Spec.NodeName == "" && k.HeldAt(o, faultkind.Unscheduled) != nil:
		SetCondition(pod, corev1.PodScheduled, false, corev1.PodReasonUnschedulable, "0/1 nodes are available: 1 node(s) were unschedulable.", k.world.Timestamp())
	case pod.Spec.NodeName == "":
		return pods.Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: id.Name, UID: pod.UID}, Target: corev1.ObjectReference{Kind: "Node", Name: cluster.NodeName},
		}, metav1.CreateOptions{})
	default:
		k.wait(id, o, missing)
		advance(pod, k.progressOf(o, pod, len(missing) == 0), k.world.Timestamp())
	}
	if equality.Semantic.DeepEqual(before, &pod.Status) || !k.world.Omissions.AllowsStatus(pod) {
		return nil
	}
	_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// handOver reports whether the pod is the runtime's.
func (k *Kubelet) handOver(id object.ID, pod *corev1.Pod) bool {
	if k.Runtime == nil {
		return false
	}
	err := k.Runtime.Update(id, pod)
	if err != nil {
		k.world.Abort(err)
	}
	return pod != nil && k.Runtime.Runs(&pod.Spec)
}

// Runs reports whether something runs in the pod.
func (k *Kubelet) Runs(o *object.Object) bool {
	return k.Runtime != nil && k.Runtime.Runs(&object.As[corev1.Pod](o).Spec)
}

// missing returns the sources that keep the pod from starting.
func (k *Kubelet) missing(pod *corev1.Pod) []manifest.Source {
	if pod.Status.Phase != corev1.PodPending {
		return nil
	}
	return slices.DeleteFunc(manifest.Required(pod), func(source manifest.Source) bool {
		// Nearly every pod mounts the root CA, and none would ever run where its publisher is turned off.
		unpublished := source.Object.Name == plan.RootCA && !slices.Contains(k.world.Plan.NamespaceDefaults(pod.Namespace), source.Object)
		return unpublished || k.has(source)
	})
}

func (k *Kubelet) has(source manifest.Source) bool {
	return source.IsIn(k.world.Mirror.Get(source.Object))
}

// noteIdle records a pod that would end by itself if anything ran in it, so that nobody is blamed for waiting for that.
func (k *Kubelet) noteIdle(id object.ID, o *object.Object, pod *corev1.Pod) {
	idle := pod.Spec.RestartPolicy != corev1.RestartPolicyAlways && pod.Status.Phase == corev1.PodRunning && object.Is(o, "Ready")
	if idle == k.idle[id] || pod.DeletionTimestamp != nil {
		return
	}
	k.idle[id] = idle
	k.world.Record(trace.Event{Type: trace.IdlePod, Object: id, Failed: idle, Through: append([]object.ID{id}, k.world.Mirror.Owners(o)...)})
}

// wait makes the pod's open needs equal the volumes that are missing.
func (k *Kubelet) wait(id object.ID, pod *object.Object, missing []manifest.Source) {
	k.mutex.Lock()
	before := k.waiting[id]
	k.mutex.Unlock()
	now := map[object.ID]func(){}
	for _, source := range missing {
		volume := source.Object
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
	k.waiting[id] = now
	if len(now) == 0 {
		delete(k.waiting, id)
	}
	k.mutex.Unlock()
	// One may have arrived before the listener knew that the pod waits for it.
	if slices.ContainsFunc(missing, k.has) {
		k.queue.Add(id)
	}
}
