package judge

import (
	"iter"
	"math"
	"slices"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// evidence is a whole trace and its history, arranged for the judges.
type evidence struct {
	*history.History
	events []trace.Event
	gates  []gate
	// replies and missed hold, by a request's Seq, its reply and whether it ran into a fault.
	replies map[int64]*trace.Event
	missed  map[int64]bool
}

func read(p *plan.Plan, events []trace.Event) *evidence {
	h := &evidence{History: history.Of(p, events), events: events, replies: map[int64]*trace.Event{}, missed: map[int64]bool{}}
	for reply := range h.of(trace.Response) {
		h.replies[reply.Request] = reply
	}
	for _, f := range h.Faults {
		for _, hit := range f.Hits {
			h.missed[hit.Request] = true
		}
	}
	h.gates = append(h.findGates(), h.failedJobs()...)
	return h
}

func (h *evidence) end() *trace.Event { return &h.events[len(h.events)-1] }

func (h *evidence) of(kind trace.Type) iter.Seq[*trace.Event] {
	return func(yield func(*trace.Event) bool) {
		for i := range h.events {
			if h.events[i].Type == kind && !yield(&h.events[i]) {
				return
			}
		}
	}
}

// between returns the events after one Seq and before another.
func (h *evidence) between(after, before int64) []trace.Event {
	index := func(seq int64) int {
		i, _ := slices.BinarySearchFunc(h.events, seq, func(e trace.Event, seq int64) int { return int(e.Seq - seq) })
		return i
	}
	return h.events[index(after+1):max(index(after+1), index(before))]
}

// first returns the first event of a type that the test is true of, or nil.
func (h *evidence) first(kind trace.Type, test func(*trace.Event) bool) *trace.Event {
	for e := range h.of(kind) {
		if test(e) {
			return e
		}
	}
	return nil
}

// isAimedAt reports whether the fault has begun, and names that program or none.
func (h *evidence) isAimedAt(f *history.Fault, program string) bool {
	return f.Begin != nil && (f.Begin.Program == "" || h.Roles.Means(f.Begin.Program, program))
}

// gate is a gate's last run, which is the one that counts.
type gate struct {
	history.Run
	step scenario.Step
	path string
}

func (h *evidence) findGates() []gate {
	var gates []gate
	for end := range h.of(trace.StepEnd) {
		g, found := h.lastRunOf(end.Program, math.MaxInt64)
		if found && end.Message == "" && !g.step.IsTest() {
			gates = append(gates, g)
		}
	}
	return gates
}

// lastRunOf returns the last run of a step's gate that ended before a Seq.
func (h *evidence) lastRunOf(name string, before int64) (g gate, found bool) {
	i := slices.IndexFunc(h.Plan.Steps, func(step scenario.Step) bool { return step.IsGate() && step.Name == name })
	for _, r := range slices.Backward(h.Runs) {
		if i >= 0 && r.Start.Program == name && r.Exit != nil && r.Exit.Seq < before {
			return gate{r, h.Plan.Steps[i], plan.Index("steps", i)}, true
		}
	}
	return gate{}, false
}
