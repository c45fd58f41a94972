package pod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Why a pod's containers are stopped.
var (
	errDeleted = errors.New("its pod was deleted")
	errGone    = fmt.Errorf("%w by force", errDeleted)
	errEnded   = errors.New("its pod has ended")
	errOverdue = errors.New("its pod has passed its activeDeadlineSeconds")
)

// worker takes one pod from being scheduled to being gone.
type worker struct {
	*Node
	id object.ID
	// pod is as it was scheduled, and latest as it is now.
	pod    *corev1.Pod
	latest atomic.Pointer[corev1.Pod]
	// through holds the pod and its owners.
	through []object.ID
	folder  string
	// members holds the init containers first. main is the first of the others in which something runs, if there is one.
	members []*member
	main    *member
	sandbox *container.Pod
	// life ends when the pod is deleted, or passes its deadline.
	life context.Context
	stop context.CancelCauseFunc
	// changed is signalled when the pod's status may have to be written.
	changed chan struct{}
	// deadlineChanged is signalled when its activeDeadlineSeconds has changed.
	deadlineChanged chan struct{}
	// stoppingSince is when the first container was told that the pod stops, on the trial's clock.
	stoppingSince atomic.Pointer[time.Duration]

	// ended is closed when nothing runs in it any more. earlier is that of the last pod of the same name, or nil.
	ended, earlier chan struct{}

	// files guards the volumes, and keeps one from changing between a container's start and its record.
	files   sync.Mutex
	volumes map[string]*mounted

	// mutex guards what follows it, and the state of the members.
	mutex       sync.Mutex
	address     netip.Addr
	initialized bool
	// outcome is empty until all containers have ended for good.
	outcome corev1.PodPhase
	warned  map[string]bool
}

// newWorker returns nil if nothing is to run in the pod.
func (n *Node) newWorker(id object.ID, pod *corev1.Pod) (*worker, error) {
	if pod == nil {
		return nil, nil
	}
	n.mutex.Lock()
	for _, image := range images.Of(&pod.Spec) {
		n.seen[image] = true
	}
	n.mutex.Unlock()
	if !n.Runs(&pod.Spec) {
		return nil, nil
	}
	w := &worker{
		Node: n, id: id, pod: pod, folder: filepath.Join(n.Scratch, "pods", string(pod.UID)),
		changed: make(chan struct{}, 1), deadlineChanged: make(chan struct{}, 1),
		ended: make(chan struct{}), volumes: map[string]*mounted{}, warned: map[string]bool{},
	}
	owned := &object.Object{}
	owned.SetNamespace(pod.Namespace)
	owned.SetOwnerReferences(pod.OwnerReferences)
	w.through = append([]object.ID{id}, n.World.Mirror.Owners(owned)...)
	w.life, w.stop = context.WithCancelCause(n.World.Context())
	w.update(pod)
	programs, err := n.Join(w.workload(), &pod.Spec)
	if err != nil {
		return nil, err
	}
	w.addMembers(programs)
	return w, nil
}

// workload returns the pod's outermost owner among Kubernetes' own resources, or the pod.
func (w *worker) workload() object.ID {
	outermost := w.id
	for _, id := range w.through {
		if manifest.IsWorkload(id) {
			outermost = id
		}
	}
	return outermost
}

func (w *worker) update(pod *corev1.Pod) {
	before := w.latest.Swap(pod)
	if before != nil && !ptr.Equal(before.Spec.ActiveDeadlineSeconds, pod.Spec.ActiveDeadlineSeconds) {
		world.Wake(w.deadlineChanged)
	}
	if pod.DeletionTimestamp != nil {
		w.stop(errDeleted)
	}
	world.Wake(w.changed)
}

// change alters the state from which the pod's status is written.
func (w *worker) change(alter func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	alter()
	world.Wake(w.changed)
}

func (w *worker) run(ctx context.Context) error {
	defer close(w.ended)
	if w.earlier != nil {
		<-w.earlier // the trace tells pods apart by their names
	}
	select {
	case <-w.released:
	case <-ctx.Done():
		return nil
	}
	w.World.Go(w.keepStatus)
	if hasEnded(w.pod) {
		return nil
	}
	w.noteUnsupported()
	running, stopWatching := context.WithCancel(w.life)
	go w.watchDeadline(running)
	err := w.runContainers(ctx)
	stopWatching()
	if err != nil && (w.life.Err() == nil || input.IsError(err)) {
		return err
	}
	w.change(func() {
		w.outcome = corev1.PodSucceeded
		if w.isOverdue() || slices.ContainsFunc(w.members, func(m *member) bool { return m.kind != sidecar && !m.succeeded() }) {
			w.outcome = corev1.PodFailed
		}
	})
	return nil
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func (w *worker) runContainers(ctx context.Context) error {
	err := w.mountVolumes(w.life)
	if err != nil {
		return err
	}
	w.recordUses()
	w.awaitRelease(faultkind.Pulling, func() {})
	if w.life.Err() != nil {
		return nil
	}
	err = w.addNetwork()
	if err != nil {
		return err
	}
	defer w.sandbox.Close()
	// Sidecars outlast the others, also when the pod is deleted, and the last to start is the first to stop.
	var sidecars []func()
	var others sync.WaitGroup
	defer func() {
		others.Wait()
		for _, stop := range slices.Backward(sidecars) {
			stop()
		}
	}()
	for _, m := range w.members {
		if m.kind != regular {
			w.awaitRelease(faultkind.InitStage+m.spec.Name, func() { m.setRunning(0) })
		}
		switch m.kind {
		case initial:
			m.keep(w.life)
			if !m.succeeded() {
				return nil
			}
		case sidecar:
			sidecars = append(sidecars, w.startSidecar(ctx, m))
			m.await(w.life, m.started)
		case regular:
			w.change(func() { w.initialized = true })
			others.Go(func() { m.keep(w.life) })
			m.await(w.life, m.tried)
		}
		if w.life.Err() != nil {
			break
		}
	}
	return nil
}

// startSidecar returns what stops it, and waits for that.
func (w *worker) startSidecar(ctx context.Context, m *member) (stop func()) {
	life, end := context.WithCancelCause(ctx)
	var kept sync.WaitGroup
	kept.Go(func() { m.keep(life) })
	return func() {
		end(cmp.Or(context.Cause(w.life), errEnded))
		kept.Wait()
	}
}

// awaitRelease returns once no fault keeps the pod at the stage, or the pod is deleted. If one does, it calls onHeld.
func (w *worker) awaitRelease(stage string, onHeld func()) {
	for w.life.Err() == nil {
		current := w.World.Mirror.Get(w.id)
		if current == nil {
			return
		}
		released := w.HeldAt(current, stage)
		if released == nil {
			return
		}
		onHeld()
		select {
		case <-released:
		case <-w.life.Done():
		}
	}
}

func (w *worker) addNetwork() (err error) {
	defer w.World.Meter.Work()()
	w.sandbox, err = w.network.AddPod(w.hostname(), ptr.Deref(w.pod.Spec.ShareProcessNamespace, false))
	if err != nil {
		return fmt.Errorf("starting %s: %w", w.id, err)
	}
	w.Node.mutex.Lock()
	w.byAddress[w.sandbox.Address] = w
	w.Node.mutex.Unlock()
	w.change(func() { w.address = w.sandbox.Address })
	err = w.writeNetworkFiles()
	if err != nil {
		w.sandbox.Close()
	}
	return err
}

// awaitSources returns once the objects are there and have their keys. Until then it tells onMissing of the first
// that is not, and each counts as a need of the pod.
func (w *worker) awaitSources(ctx context.Context, sources []manifest.Source, onMissing func(string)) error {
	needs := map[object.ID]func(){}
	defer func() {
		for _, met := range needs {
			met()
		}
	}()
	return w.World.Mirror.Await(ctx, func() bool {
		missing := slices.DeleteFunc(slices.Clone(sources), func(source manifest.Source) bool { return source.IsIn(w.source(source.Object)) })
		for _, source := range missing {
			if needs[source.Object] == nil {
				needs[source.Object] = w.World.Needs.Add(world.Need{
					Program: world.Kubelet, Object: source.Object, Through: w.through,
					Effect: fmt.Sprintf("%s cannot start without %s", w.workload(), source.Object),
				})
			}
		}
		if len(missing) > 0 {
			onMissing(w.describeMissing(missing[0]))
		}
		return len(missing) == 0
	})
}

// describeMissing uses the kubelet's words, since users search for those.
func (w *worker) describeMissing(source manifest.Source) string {
	kind := strings.TrimSuffix(source.Object.Resource, "s")
	found := w.source(source.Object)
	for _, key := range source.Keys {
		if found != nil && !(manifest.Source{Keys: []string{key}}).IsIn(found) {
			return fmt.Sprintf("couldn't find key %s in %s %s/%s", key, found.GetKind(), source.Object.Namespace, source.Object.Name)
		}
	}
	return fmt.Sprintf("%s %q not found", kind, source.Object.Name)
}

// source returns an object that the pod takes files or variables from, or nil. Nearly every pod mounts the root CA,
// so that is there even where its publisher is turned off.
func (w *worker) source(id object.ID) *object.Object {
	found := w.World.Mirror.Get(id)
	isRootCA := id == object.ConfigMaps.ID(id.Namespace, plan.RootCA)
	if found == nil && isRootCA && !slices.Contains(w.World.Plan.NamespaceDefaults(id.Namespace), id) {
		ca, _ := w.World.Cluster.Certificates()
		found, _ = object.ConfigMaps.From(&corev1.ConfigMap{Data: map[string]string{"ca.crt": string(ca)}}) // any ConfigMap converts
	}
	return found
}
