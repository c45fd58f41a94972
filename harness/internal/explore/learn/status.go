package learn

import (
	"math"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// studyLastStatuses finds, for each status that an operator changes several times, which of its requests is the last to do so.
func (l *learner) studyLastStatuses(runs [][]trace.Event) {
	var idle []map[int64]bool
	for _, events := range runs {
		idle = append(idle, idleWrites(events))
	}
	for _, write := range l.Writes {
		if write.Subresource != "status" || !l.roles.IsOperator(write.Program) {
			continue
		}
		nth := math.MaxInt
		for i, events := range runs {
			nth = min(nth, lastToChange(write, events, idle[i]))
		}
		if nth > 1 {
			write.Nth = scenario.Count{Min: nth, Max: nth}
			addUpTo(&l.LastStatuses, write, 1, func(other scenario.Request) bool { return other.Resource == write.Resource })
		}
	}
}

// lastToChange returns the number of the last such request that changed its object, counting from 1, or else 0. A write
// without a name is one of an object whose name is generated.
func lastToChange(write scenario.Request, events []trace.Event, idle map[int64]bool) (last int) {
	numbers := map[int64]int{}
	for _, e := range events {
		request := requestOf(e)
		if write.Name == "" {
			request.Name = ""
		}
		switch {
		case request != write:
		case e.Type == trace.Request:
			numbers[e.Seq] = len(numbers) + 1
		case e.Type == trace.Commit && !idle[e.Request]:
			last = numbers[e.Request]
		}
	}
	return last
}
