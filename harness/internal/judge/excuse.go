package judge

import (
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// A gate has been patient if it repeated a request for so long, or went on for so long after the last miss or the first.
// The last limit is high because on a busy machine a program takes its time from one request to the next without waiting for anything.
const (
	keptAsking     = 150 * time.Millisecond
	afterLastMiss  = 400 * time.Millisecond
	afterFirstMiss = time.Second
)

// excuse says why a gate that did not succeed did nothing wrong, or is "". It applies only to faults that explore chose,
// since nobody promised that the gate would get through those.
func (h *history) excuse(g gate) string {
	if !h.explored || g.exit.Code == 0 {
		return ""
	}
	said := mention.Lines(g.exit.Output)
	for _, f := range h.faults {
		hits := slices.DeleteFunc(slices.Clone(f.hits), func(hit *trace.Event) bool { return hit.Seq > g.exit.Seq })
		if g.exit.TimedOut && f.endSeq() > g.exit.Seq && h.silenced(f, g.step.Name) {
			return "its own request was being held"
		}
		if len(hits) == 0 || !f.explainedBy(said, f.subjects(g.exit.Seq)) {
			continue
		}
		since := func(hit *trace.Event) time.Duration { return g.exit.At - max(hit.At, g.start.At) }
		patient := repeatedFor(hits, g.start.At) >= keptAsking || since(hits[len(hits)-1]) >= afterLastMiss || since(hits[0]) >= afterFirstMiss
		switch {
		case g.exit.TimedOut && f.spec.Lasting():
			return "it was still waiting, and said for what"
		case g.exit.TimedOut, f.spec.Lasting():
		case (f.spec.Reject != nil || f.spec.Lose != nil) && hits[0].Program == g.step.Name:
			return "its own write failed, and it said so"
		// A back-off may take as long again as the fault did.
		case patient && (f.end == nil || g.exit.At <= 2*f.end.At-hits[0].At):
			return "the fault outlasted its patience, and it named the cause"
		}
	}
	return ""
}

// repeatedFor returns the longest time since the start over which one request was repeated.
func repeatedFor(hits []*trace.Event, start time.Duration) (longest time.Duration) {
	first := map[string]time.Duration{}
	for _, hit := range hits {
		if _, seen := first[hit.Asked()]; !seen {
			first[hit.Asked()] = max(hit.At, start)
		}
		longest = max(longest, hit.At-first[hit.Asked()])
	}
	return longest
}

// silenced reports whether explore's fault held a request of the program's own. One that gets no answer has nothing to tell.
func (h *history) silenced(f *faultHistory, program string) bool {
	return h.explored && slices.ContainsFunc(f.hits, func(hit *trace.Event) bool { return hit.Program == program && hit.Held })
}
