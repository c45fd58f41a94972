package kubelet

import (
	"cmp"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Hold is asked before a pod leaves a stage, as the key at of a fault spells those. The stage "" is Running and not Ready.
// It returns nil, or else a channel that is closed when it lets the pod go.
type Hold func(pod *object.Object, stage string) <-chan struct{}

// AddHold adds a reason for which pods may be kept at a stage.
func (k *Kubelet) AddHold(hold Hold) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.holds = append(k.holds, hold)
}

// heldAt is all the holds as one. When its channel is closed, another may still keep the pod.
func (k *Kubelet) heldAt(pod *object.Object, stage string) <-chan struct{} {
	k.mutex.Lock()
	holds := k.holds
	k.mutex.Unlock()
	var released <-chan struct{}
	for _, hold := range holds {
		own := hold(pod, stage) // each is asked, since each records its own misses
		released = cmp.Or(released, own)
	}
	return released
}

// Held reports whether the pod is kept from being Ready.
func (k *Kubelet) Held(pod *object.Object) bool { return k.heldAt(pod, "") != nil }

// Revisit looks at every pod again, after a hold has changed.
func (k *Kubelet) Revisit() {
	world.Wake(k.revisited)
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, w := range k.workers {
		world.Wake(w.changed)
	}
}

// awaitRelease returns once no fault keeps the pod at the stage, or the pod is deleted. If one does, it calls onHeld.
func (w *worker) awaitRelease(stage string, onHeld func()) {
	for w.life.Err() == nil {
		changed := w.observed.Changes.Next() // with other labels it may no longer be meant
		current := w.world.Mirror.Get(w.id)
		if current == nil {
			return
		}
		released := w.heldAt(current, stage)
		if released == nil {
			return
		}
		onHeld()
		onHeld = func() {}
		w.showStatus()
		select {
		case <-released:
		case <-changed:
		case <-w.life.Done():
		}
	}
}
