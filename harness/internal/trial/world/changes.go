package world

import (
	"context"
	"sync"
)

// Broadcast wakes all who wait for something to change. Its zero value is ready.
type Broadcast struct {
	mutex sync.Mutex
	next  chan struct{}
}

// Announce follows each change.
func (b *Broadcast) Announce() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.next != nil {
		close(b.next)
		b.next = nil
	}
}

// Next returns a channel that is closed by the next change. Take it before looking at what may change.
func (b *Broadcast) Next() <-chan struct{} {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.next == nil {
		b.next = make(chan struct{})
	}
	return b.next
}

// Await returns once ready is true. It asks again after each change.
func (b *Broadcast) Await(ctx context.Context, ready func() bool) error {
	for next := b.Next(); !ready(); next = b.Next() {
		select {
		case <-next:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
