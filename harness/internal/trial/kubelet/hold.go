package kubelet

import "github.com/tardy/tardy/harness/internal/trial/world"

// Revisit implements pod.Runtime.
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
		released := w.HeldAt(current, stage)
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
