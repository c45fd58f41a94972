package departure

import (
	"math"
	"slices"
	"time"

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
	change := c.last(math.MaxInt64, isStored)
	if change != nil {
		settled = change.At
	}
	complaints := slices.DeleteFunc(c.lines(program), func(l *line) bool { return !l.Complains || l.At < settled })
	counts := logged(complaints, 0)
	for _, l := range slices.Backward(complaints) {
		isAlike := func(other *line) bool { return other.key == l.key }
		if counts[l.key] >= leastTimes && l.At-firstLine(complaints, isAlike).At > leastLasting {
			return shownText(p, l)
		}
	}
	return ""
}
