package program

import (
	"context"
	"sync"
)

// changes wakes those who wait for some program to change.
type changes struct {
	mutex sync.Mutex
	next  chan struct{}
}

func (c *changes) announce() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.next != nil {
		close(c.next)
		c.next = nil
	}
}

func (c *changes) await(ctx context.Context, ready func() bool) error {
	for {
		c.mutex.Lock()
		if c.next == nil {
			c.next = make(chan struct{})
		}
		next := c.next
		c.mutex.Unlock()
		if ready() {
			return nil
		}
		select {
		case <-next:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
