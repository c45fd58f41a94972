package route

import (
	"sync/atomic"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// Block takes backends away from their Services.
type Block struct {
	// Covers says which Services. It is asked at each connection, so it can follow what programs create.
	Covers func(service object.ID) bool
	// Refused counts the connections that it has refused.
	Refused atomic.Int64
	// OnHang, if set, leaves connections without an answer in place of refusing them. It is called for each.
	OnHang func()
	// OnPodRefused is for MakeUnreachable, and is called for each attempt by a pod.
	OnPodRefused func([]Caller)
}

func (r *Router) blockOf(service object.ID) *Block {
	for block := range r.blocks {
		if block.Covers(service) {
			return block
		}
	}
	return nil
}

func (r *Router) blocked(service object.ID) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.blockOf(service) != nil
}

// Block cuts the API server's connections to the Services and refuses new ones.
func (r *Router) Block(block *Block) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.blocks[block] = true
	r.cut(block.Covers)
}

// cut closes the API server's connections to some Services. The mutex is held.
func (r *Router) cut(covers func(service object.ID) bool) {
	for c := range r.connections {
		if covers(c.service) {
			_ = c.Conn.Close()
		}
	}
}

// Unblock ends a block.
func (r *Router) Unblock(block *Block) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.blocks, block)
}

// longestCall is more than the 30 s for which the API server may wait for a webhook.
const longestCall = 35 * time.Second

// hang returns when whoever is connecting has given up, if a block leaves calls of the Service without an answer.
func (r *Router) hang(service object.ID) (hung bool) {
	r.mutex.Lock()
	block := r.blockOf(service)
	r.mutex.Unlock()
	if block == nil || block.OnHang == nil {
		return false
	}
	r.failed.Add(1)
	block.OnHang()
	_ = r.world.Sleep(r.world.Context(), longestCall) // the connection fails either way
	return true
}

// MakeUnreachable has a Service refuse new connections, as before kube-proxy has its rules, until undo is called. Those
// that are open stay so. The block is told of the pods' attempts too.
func (r *Router) MakeUnreachable(service object.ID, block *Block) (undo func()) {
	relisten := func() {
		if r.pods != nil {
			r.pods.listen(service)
		}
	}
	r.mutex.Lock()
	r.blocks[block] = true
	r.mutex.Unlock()
	relisten()
	return func() {
		r.Unblock(block)
		relisten()
	}
}

// unreachableBy returns the blocks that have made the Service unreachable.
func (r *Router) unreachableBy(service object.ID) (found []*Block) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for block := range r.blocks {
		if block.OnPodRefused != nil && block.Covers(service) {
			found = append(found, block)
		}
	}
	return found
}
