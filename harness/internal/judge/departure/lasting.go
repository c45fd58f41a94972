package departure

import (
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// LastingComplaint returns what the program goes on complaining of once it has made its last change, or "".
// A program that does so is most likely stuck part of the way through its work.
func LastingComplaint(p *plan.Plan, events []trace.Event, program string) string {
	// Retries of what has since been put right can follow the last change, but not so many, nor for so long.
	const leastTimes, leastLasting = 3, time.Second
	c := conductOf(p, events, program, nil)
	var settled time.Duration
	for _, a := range c.acts {
		if a.stored && !object.IsRoutine(a.target.Resource) {
			settled = a.At
		}
	}
	complaints := slices.DeleteFunc(c.lines(program), func(l *line) bool { return !l.Complains || l.At < settled })
	counts := logged(complaints, 0)
	for _, l := range slices.Backward(complaints) {
		first := firstLine(complaints, func(other *line) bool { return other.key == l.key })
		if counts[l.key] >= leastTimes && l.At-first.At > leastLasting {
			return shownText(p, l)
		}
	}
	return ""
}
