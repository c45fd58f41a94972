package history

import (
	"math"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// Fault is what has become of one of the plan's faults.
type Fault struct {
	Spec       scenario.Fault
	Traits     faultkind.Traits
	Begin, End *trace.Event
	// Hits are its misses, and the times that it was carried out.
	Hits []*trace.Event
	// HeldUpSince is what History.HeldUpSince returned at the fault's end.
	HeldUpSince time.Duration
}

func (h *History) observeFault(e *trace.Event) {
	f := h.FaultOf(e)
	switch {
	case f == nil:
	case e.Type == trace.FaultBegin:
		f.Begin = e
	case e.Type == trace.FaultEnd:
		f.End = e
		f.HeldUpSince = h.HeldUpSince()
	case e.Type == trace.Miss, e.Type == trace.FaultFired:
		f.Hits = append(f.Hits, e)
	}
}

// FaultOf returns the fault that the event is about, or nil.
func (h *History) FaultOf(e *trace.Event) *Fault {
	if e.Fault < 1 || e.Fault > len(h.Faults) {
		return nil
	}
	return h.Faults[e.Fault-1]
}

// OnDuring reports whether the fault was on at some time from one Seq to another.
func (f *Fault) OnDuring(from, to int64) bool {
	return f.Begin != nil && f.Begin.Seq <= to && f.EndSeq() >= from
}

// EndSeq is that of its end, or else later than any event's.
func (f *Fault) EndSeq() int64 {
	if f.End == nil {
		return math.MaxInt64
	}
	return f.End.Seq
}

// HitsBy returns the hits of one program, up to a Seq.
func (f *Fault) HitsBy(program string, before int64) []*trace.Event {
	return slices.DeleteFunc(slices.Clone(f.Hits), func(hit *trace.Event) bool { return hit.Program != program || hit.Seq > before })
}

// FiredBefore reports whether it had a hit before a Seq.
func (f *Fault) FiredBefore(seq int64) bool { return len(f.Hits) > 0 && f.Hits[0].Seq < seq }

// KillsServer reports whether the fault stops the API server, and not a program of that name.
func (h *History) KillsServer(f *Fault) bool {
	return f.Spec.Kill == faultkind.APIServer && h.Roles[f.Spec.Kill] == ""
}

// LastingAt reports whether a fault that never ends was on at a Seq.
func (h *History) LastingAt(seq int64) bool {
	return slices.ContainsFunc(h.Faults, func(f *Fault) bool { return f.Spec.Lasting() && f.OnDuring(seq, seq) })
}

// Forever is the end of a window that has none.
const Forever = time.Duration(math.MaxInt64)

// FeltUntil returns until when a correct program may still be set back by a fault that has fired. After the fault's
// end a back-off may take as long again as the fault did, and some faults take their time to be noticed.
func (h *History) FeltUntil(f *Fault) time.Duration {
	if f.End == nil {
		return Forever
	}
	after := max(f.Traits.ToNotice, f.End.At-f.Hits[0].At)
	if h.KillsServer(f) {
		after = max(after, faultkind.ToReconnect)
	}
	return f.End.At + after
}

// HeldSince returns since when a fault that is still on has held a workload back, or 0. What is missing from a list or
// from discovery seldom keeps a program from starting.
func (h *History) HeldSince(workload object.ID, name string) time.Duration {
	for _, f := range h.Faults {
		for i := 0; f.End == nil && i < len(f.Hits); i++ {
			hit := f.Hits[i]
			holds := hit.Type == trace.FaultFired || hit.ByName || hit.Held || len(hit.Through) > 0
			if holds && (slices.Contains(hit.Through, workload) || plan.WorkloadOf(hit.Program) == name) {
				return hit.At
			}
		}
	}
	return 0
}
