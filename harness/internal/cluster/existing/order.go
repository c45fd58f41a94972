package existing

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
)

// grace is how long a change waits for an earlier revision, which may be a write that no watch shows.
const grace = 250 * time.Millisecond

// order puts the changes from many watches back into the order of their revisions.
type order struct {
	apply func(object.Change)

	mutex   sync.Mutex
	last    int64
	waiting []arrival
}

type arrival struct {
	object.Change
	at time.Time
}

func newOrder(apply func(object.Change)) *order { return &order{apply: apply} }

// add takes a change, or without an object the news that a revision exists.
func (o *order) add(change object.Change) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.waiting = append(o.waiting, arrival{change, time.Now()})
	if o.last > 0 {
		o.flush()
	}
}

// begin passes on what the first lists held, as the state at a revision.
func (o *order) begin(revision int64) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.last = revision
	o.apply(object.Change{Revision: revision})
	o.flush()
}

func (o *order) begun() bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.last > 0
}

func (o *order) run(ctx context.Context) {
	for poll.Sleep(ctx, grace/10) == nil {
		o.mutex.Lock()
		o.flush()
		o.mutex.Unlock()
	}
}

func (o *order) flush() {
	isNews := func(a arrival) int {
		if a.Object == nil {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(o.waiting, func(a, b arrival) int { return cmp.Or(cmp.Compare(a.Revision, b.Revision), isNews(a)-isNews(b)) })
	for len(o.waiting) > 0 {
		next := o.waiting[0]
		follows := next.Revision <= o.last || next.Revision == o.last+1 && next.Object != nil
		if !follows && time.Since(next.at) < grace {
			return
		}
		o.last = max(o.last, next.Revision)
		o.waiting = o.waiting[1:]
		next.Revision = o.last
		o.apply(next.Change)
	}
}
