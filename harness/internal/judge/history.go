package judge

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// history is a trace, arranged for the judges.
type history struct {
	plan   *plan.Plan
	roles  plan.Roles
	events []trace.Event
	faults []*faultHistory
	runs   []run
	gates  []gate
	// joins holds the Join of each program that runs in pods.
	joins map[string]*trace.Event
	// replies and missed hold, by a request's Seq, its reply and whether it ran into a fault.
	replies map[int64]*trace.Event
	missed  map[int64]bool
	losses  trace.Losses
	// explored says that explore chose the faults.
	explored bool
}

// run is a program from one start to its exit, which is nil if the trial ended first.
type run struct{ start, exit *trace.Event }

// isOwn reports whether the event is of the same program, in the same pod.
func (r run) isOwn(e *trace.Event) bool { return e.Program == r.start.Program && e.Pod == r.start.Pod }

func read(p *plan.Plan, events []trace.Event) *history {
	h := &history{plan: p, roles: trace.Roles(p, events), events: events, replies: map[int64]*trace.Event{}, missed: map[int64]bool{}, joins: map[string]*trace.Event{}}
	for _, spec := range p.Faults {
		h.faults = append(h.faults, &faultHistory{spec: spec})
	}
	for i := range events {
		h.take(&events[i])
	}
	h.gates = append(h.findGates(), h.failedJobs()...)
	return h
}

func (h *history) take(event *trace.Event) {
	f := cmp.Or(h.faultOf(event), &faultHistory{})
	switch event.Type {
	case trace.Header:
		h.explored = event.Explored
	case trace.FaultBegin:
		f.begin = event
	case trace.FaultEnd:
		f.end = event
	case trace.Miss, trace.FaultFired:
		f.hits = append(f.hits, event)
		h.missed[event.Request] = true
	case trace.Response:
		h.replies[event.Request] = event
	case trace.Join:
		if event.Object.Resource != "" {
			h.joins[event.Program] = event
		}
	case trace.Start:
		h.runs = append(h.runs, run{start: event})
	case trace.Exit:
		for i, r := range slices.Backward(h.runs) {
			if r.isOwn(event) {
				h.runs[i].exit = event
				break
			}
		}
	case trace.Load:
		if event.Load != nil {
			h.losses = h.losses.Add(event.At, *event.Load)
		}
	default:
	}
}

// faultOf returns the fault that the event is about, or nil.
func (h *history) faultOf(event *trace.Event) *faultHistory {
	if event.Fault < 1 || event.Fault > len(h.faults) {
		return nil
	}
	return h.faults[event.Fault-1]
}

func (h *history) end() *trace.Event { return &h.events[len(h.events)-1] }

func (h *history) of(kind trace.Type) iter.Seq[*trace.Event] {
	return func(yield func(*trace.Event) bool) {
		for i := range h.events {
			if h.events[i].Type == kind && !yield(&h.events[i]) {
				return
			}
		}
	}
}

// between returns the events after one Seq and before another.
func (h *history) between(after, before int64) []trace.Event {
	index := func(seq int64) int {
		i, _ := slices.BinarySearchFunc(h.events, seq, func(e trace.Event, seq int64) int { return int(e.Seq - seq) })
		return i
	}
	return h.events[index(after+1):max(index(after+1), index(before))]
}

func (h *history) lastingAt(seq int64) bool {
	return slices.ContainsFunc(h.faults, func(f *faultHistory) bool { return f.spec.Lasting() && f.onDuring(seq, seq) })
}

// gate is a gate's last run, which is the one that counts.
type gate struct {
	run
	step scenario.Step
	path string
}

func (h *history) findGates() []gate {
	var gates []gate
	for end := range h.of(trace.StepEnd) {
		i := slices.IndexFunc(h.plan.Steps, func(step scenario.Step) bool { return step.IsGate() && step.Name == end.Program })
		if i < 0 || end.Message != "" {
			continue
		}
		for _, r := range slices.Backward(h.runs) {
			if r.start.Program == end.Program && r.exit != nil {
				gates = append(gates, gate{r, h.plan.Steps[i], plan.Index("steps", i)})
				break
			}
		}
	}
	return gates
}
