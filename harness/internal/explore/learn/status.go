package learn

import (
	"math"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// studyLastStatuses finds, for each status that an operator changes several times, which of its requests is the last to do so.
func (l *learner) studyLastStatuses(runs [][]trace.Event) {
	for _, write := range l.Writes {
		if write.Subresource != "status" || !l.roles.IsOperator(write.Program) {
			continue
		}
		nth := math.MaxInt
		for _, events := range runs {
			nth = min(nth, lastToChange(write, events))
		}
		if nth > 1 {
			write.Nth = scenario.Count{Min: nth, Max: nth}
			addUpTo(&l.LastStatuses, write, 1, func(other scenario.Request) bool { return other.Resource == write.Resource })
		}
	}
}

// lastToChange returns the number of the last such request that changed its object, counting from 1, or else 0.
func lastToChange(write scenario.Request, events []trace.Event) (last int) {
	numbers, idle := map[int64]int{}, idleWrites(events)
	for _, e := range events {
		switch {
		case requestOf(e) != write:
		case e.Type == trace.Request:
			numbers[e.Seq] = len(numbers) + 1
		case e.Type == trace.Commit && !idle[e.Request]:
			last = numbers[e.Request]
		}
	}
	return last
}
