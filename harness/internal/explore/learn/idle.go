package learn

import (
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// longestLag is ample for a change to reach the trace after the write that made it.
const longestLag = time.Second

// idleWrites returns the requests, by their Seq, of the updates and patches that changed nothing. Interrupting an operator
// at such a write shows nothing that interrupting it at the write before does not.
func idleWrites(events []trace.Event) map[int64]bool {
	changes := map[object.ID][]*trace.Event{}
	for i, e := range events {
		if e.Type == trace.Change {
			changes[e.Object] = append(changes[e.Object], &events[i])
		}
	}
	idle := map[int64]bool{}
	for _, e := range events {
		if e.Type != trace.Commit || e.Verb != "update" && e.Verb != "patch" {
			continue
		}
		// An object of which no change is known may be one that the trace does not follow.
		known := changes[e.Object]
		next, _ := slices.BinarySearchFunc(known, e.Request, func(change *trace.Event, seq int64) int { return int(change.Seq - seq) })
		idle[e.Request] = e.Request != 0 && len(known) > 0 && (next == len(known) || known[next].At > e.At+longestLag)
	}
	return idle
}
