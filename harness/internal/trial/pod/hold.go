package pod

import (
	"cmp"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// Hold is asked before a pod leaves a stage, as the key at of a fault spells those. The stage "" is Running and not Ready.
// It returns nil, or else a channel that is closed when it lets the pod go.
type Hold func(pod *object.Object, stage string) <-chan struct{}

// Holds is the reasons for which a runtime may have to keep pods at a stage.
type Holds struct {
	mutex sync.Mutex
	all   []Hold
}

// AddHold has the hold asked about each pod from now on.
func (h *Holds) AddHold(hold Hold) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.all = append(h.all, hold)
}

// HeldAt is all the holds as one. When its channel is closed, another may still keep the pod.
func (h *Holds) HeldAt(pod *object.Object, stage string) <-chan struct{} {
	h.mutex.Lock()
	holds := h.all
	h.mutex.Unlock()
	var released <-chan struct{}
	for _, hold := range holds {
		own := hold(pod, stage) // each is asked, since each records its own misses
		released = cmp.Or(released, own)
	}
	return released
}

// Held reports whether the pod is kept from being Ready.
func (h *Holds) Held(pod *object.Object) bool { return h.HeldAt(pod, "") != nil }
