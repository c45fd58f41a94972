package world

import (
	"maps"
	"slices"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// Kubelet is the program name under which pods' needs are recorded.
const Kubelet = "kubelet"

// Need is an object that a program or a pod is without, though it never asked the API server for it.
type Need struct {
	Program string
	Object  object.ID
	// Effect says what follows from it, for the timeline.
	Effect string
	// Through holds the pod and its owners, which are all that a program waiting for them can see.
	Through []object.ID
}

// Needs is the list of needs that are not met.
type Needs struct {
	mutex     sync.Mutex
	open      map[*Need]bool
	listeners []func(*Need)
}

// Listen has each new need shown to listen.
func (n *Needs) Listen(listen func(*Need)) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.listeners = append(n.listeners, listen)
}

// Add announces a need, which stays open until the returned function is called.
func (n *Needs) Add(need Need) (met func()) {
	n.mutex.Lock()
	if n.open == nil {
		n.open = map[*Need]bool{}
	}
	n.open[&need] = true
	listeners := n.listeners
	n.mutex.Unlock()
	for _, listen := range listeners {
		listen(&need)
	}
	return func() {
		n.mutex.Lock()
		defer n.mutex.Unlock()
		delete(n.open, &need)
	}
}

// Open returns the needs that are not met.
func (n *Needs) Open() []*Need {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return slices.Collect(maps.Keys(n.open))
}
