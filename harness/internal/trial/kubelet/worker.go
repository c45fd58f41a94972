package kubelet

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/pod"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// worker takes one pod from being scheduled to being gone.
type worker struct {
	*Kubelet
	observed *pod.Pod
	id       object.ID
	// pod is as it was scheduled.
	pod    *corev1.Pod
	folder string
	// members holds the init containers first. main is the one that stands for the pod, or nil if nothing runs in any.
	members []*member
	main    *member
	sandbox *container.Pod
	// life ends when the pod is deleted, or passes its deadline.
	life context.Context
	stop context.CancelCauseFunc
	// showStatus begins the writing of the pod's status, and changed is signalled when there may be a new one.
	showStatus func()
	changed    chan struct{}
	// neverEnds is what the trace last said of that. Only keepStatus touches it.
	neverEnds bool
	// stoppingSince is when the first container was told that the pod stops, on the trial's clock.
	stoppingSince atomic.Pointer[time.Duration]

	// mutex guards what follows it, and the state of the members.
	mutex       sync.Mutex
	address     netip.Addr
	initialized bool
	// outcome is empty until all containers have ended for good.
	outcome corev1.PodPhase
	warned  map[string]bool
}

func newWorker(k *Kubelet, p *pod.Pod) *worker {
	w := &worker{
		Kubelet: k, observed: p, id: p.ID, pod: p.Initial, folder: filepath.Join(k.scratch, "pods", string(p.Initial.UID)),
		changed: make(chan struct{}, 1), warned: map[string]bool{},
	}
	w.life, w.stop = context.WithCancelCause(p.Life)
	w.showStatus = sync.OnceFunc(func() { k.world.Go(w.keepStatus) })
	w.addMembers()
	return w
}

// isIdle reports whether nothing runs in the pod. Such a one needs no files and no network, and does not end by itself.
func (w *worker) isIdle() bool { return w.main == nil }

// change alters the state from which the pod's status is written.
func (w *worker) change(alter func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	alter()
	world.Wake(w.changed)
}

func (w *worker) run(ctx context.Context) error {
	// An idle pod passes its states in no time, so its status is first written when it has to wait or is up.
	defer w.showStatus()
	prepare := w.prepareIdle
	if !w.isIdle() {
		select {
		case <-w.released:
		case <-ctx.Done():
			return nil
		}
		w.showStatus()
		prepare = w.prepare
	}
	if hasEnded(w.pod) {
		return nil
	}
	running, stopWatching := context.WithCancel(w.life)
	defer stopWatching()
	err := prepare(running)
	if err == nil {
		w.runContainers(ctx)
	}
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

// prepare gives the pod its volumes and its network. Its deadline is watched until ctx ends.
func (w *worker) prepare(ctx context.Context) error {
	w.noteUnsupported()
	go w.watchDeadline(ctx)
	err := w.mountVolumes(ctx)
	if err != nil {
		return err
	}
	w.observed.RecordUses()
	w.awaitRelease(faultkind.Pulling, func() {})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return w.addNetwork()
}

// prepareIdle only waits for what the pod's containers would need.
func (w *worker) prepareIdle(ctx context.Context) error {
	err := w.observed.AwaitSources(ctx, manifest.Required(w.pod), func(string) { w.showStatus() })
	if err != nil {
		return err
	}
	w.awaitRelease(faultkind.Pulling, func() {})
	w.awaitSlowStart(ctx)
	w.change(func() { w.address = netip.MustParseAddr(cluster.PlaceholderIP) })
	return context.Cause(ctx)
}

func (w *worker) runContainers(ctx context.Context) {
	if w.sandbox != nil {
		defer w.sandbox.Close()
	}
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
				return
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
	w.showStatus()
}

// startSidecar returns what stops it, and waits for that.
func (w *worker) startSidecar(ctx context.Context, m *member) (stop func()) {
	life, end := context.WithCancelCause(ctx)
	var kept sync.WaitGroup
	kept.Go(func() { m.keep(life) })
	return func() {
		end(cmp.Or(context.Cause(w.life), pod.ErrEnded))
		kept.Wait()
	}
}

func (w *worker) addNetwork() (err error) {
	defer w.world.Meter.Work()()
	w.sandbox, err = w.network.AddPod(w.hostname(), ptr.Deref(w.pod.Spec.ShareProcessNamespace, false))
	if err != nil {
		return fmt.Errorf("starting %s: %w", w.id, err)
	}
	w.Kubelet.mutex.Lock()
	w.byAddress[w.sandbox.Address] = w
	w.Kubelet.mutex.Unlock()
	w.change(func() { w.address = w.sandbox.Address })
	err = w.writeNetworkFiles()
	if err != nil {
		w.sandbox.Close()
	}
	return err
}
