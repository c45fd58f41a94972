package judge

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// excuse is a reason why one exit, of an operator or of a gate, is to be expected. Each has the same shape: something
// that happened, a window after it in which the exit has to lie, and evidence that this is what the exit was about.
// It never covers anything else in the trial. An operator's run is passed to causes and shows as a gate without a step.
type excuse struct {
	name   string
	causes func(*evidence, gate) []cause
	shows  func(*evidence, gate, cause) bool
}

// cause is something that happened, and its window.
type cause struct {
	from, until time.Duration
	// reason says it in words.
	reason string
	// fault is the one that it is about, if any, and subjects are the ways to name anything else.
	fault    *history.Fault
	subjects []mention.Subject
}

// excuse returns the name and the reason of the first that applies, or "". Causes from before a time do not count.
func (h *evidence) excuse(among []excuse, g gate, since time.Duration) (name, reason string) {
	// The kubelet decides to stop a container long before that has to exit.
	at := cmp.Or(g.Condemned, g.Exit).At
	for _, e := range among {
		for _, c := range e.causes(h, g) {
			isInWindow := at >= c.from && (at <= c.until || h.Had(c.from, at) <= c.until-c.from)
			if c.from >= since && isInWindow && e.shows(h, g, c) {
				return e.name, c.reason
			}
		}
	}
	return "", ""
}

// after returns the cause that an event is, for that long.
func (h *evidence) after(e *trace.Event, window time.Duration, reason string) cause {
	return cause{from: e.At, until: e.At + h.Plan.Scale(window), reason: reason}
}

// felt returns the cause that a fault is, from a hit until that long after a correct program has got over it.
func (h *evidence) felt(f *history.Fault, hit *trace.Event, longer time.Duration, reason string) cause {
	until := h.FeltUntil(f)
	return cause{from: hit.At, until: until + min(h.Plan.Scale(longer), history.Forever-until), reason: reason, fault: f}
}

// eachHit returns a cause for each fault that the run itself ran into. The reason has a %q for the fault.
func (h *evidence) eachHit(r history.Run, longer time.Duration, reason string) []cause {
	var causes []cause
	for _, f := range h.Faults {
		hits := f.HitsBy(r.Start.Program, r.Exit.Seq)
		if len(hits) == 0 {
			continue
		}
		// An old token is refused after its fault has ended, and a fault that is on keeps a program that starts from running.
		last := hits[len(hits)-1]
		if last.Seq > r.Start.Seq || f.OnDuring(r.Start.Seq, r.Exit.Seq) {
			c := h.felt(f, hits[0], longer, fmt.Sprintf(reason, f.Spec))
			c.until = max(c.until, last.At+h.Plan.Scale(longer))
			causes = append(causes, c)
		}
	}
	return causes
}
