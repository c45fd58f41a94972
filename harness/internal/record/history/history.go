// Package history is the one model of what happened in a trial. It is derived from the trace event by event, so the
// trial's decision to end reads it as it grows, and the judges, learning and the report read the same when it is whole.
package history

import (
	"time"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/names"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// History is what the events so far add up to. It is not safe for concurrent use.
type History struct {
	Plan  *plan.Plan
	Roles plan.Roles
	// Header is the trace's first event.
	Header trace.Event
	Names  *names.Table
	Faults []*Fault
	Runs   []Run
	// Joins holds the Join of each program that runs in pods.
	Joins  map[string]*trace.Event
	Losses trace.Losses
	Leases *Leases
	// Checks holds the latest state of each check by its path, and Workloads that of each workload whose pods run.
	Checks    map[string]*trace.Event
	Workloads map[object.ID]*trace.Event
	// Conditions holds each object's latest, and Written the objects that operators have created or changed.
	Conditions map[object.ID][]object.Condition
	Written    map[object.ID]bool

	misses   misses
	attempts map[attempt]*attempts
	rest     rest
	trouble  trouble
	work     map[string]*work
	// probing holds, for each container and probe, the event that says that it has yet to pass.
	probing map[probe]*trace.Event
	// longestProbe is the longest that a container may fail a probe before it is restarted.
	longestProbe time.Duration
}

// New returns the history of a trial that has not begun. The plan has its limits scaled.
func New(p *plan.Plan) *History {
	h := &History{
		Plan: p, Roles: p.Roles(), Names: names.New(p.MadeUp), Joins: map[string]*trace.Event{}, Leases: NewLeases(),
		Checks: map[string]*trace.Event{}, Workloads: map[object.ID]*trace.Event{},
		Conditions: map[object.ID][]object.Condition{}, Written: map[object.ID]bool{},
		misses: newMisses(), attempts: map[attempt]*attempts{}, rest: newRest(), trouble: newTrouble(),
		work: map[string]*work{}, probing: map[probe]*trace.Event{},
	}
	for _, spec := range p.Faults {
		h.Faults = append(h.Faults, &Fault{Spec: spec, Traits: faultkind.Of(spec.Kind())})
	}
	return h
}

// Of returns the history of those events.
func Of(p *plan.Plan, events []trace.Event) *History {
	h := New(p)
	for i := range events {
		h.Observe(&events[i])
	}
	return h
}

// Observe takes the next event, and may keep it.
func (h *History) Observe(e *trace.Event) {
	switch e.Type {
	case trace.Log:
		return
	case trace.Header:
		h.Header = *e
	case trace.Join:
		h.Roles[e.Program] = e.Role
		if e.Object.Resource != "" {
			h.Joins[e.Program] = e
		}
	case trace.Check:
		h.Checks[e.Check] = e
	case trace.Workload:
		h.Workloads[e.Object] = e
	case trace.Conditions:
		h.Conditions[e.Object] = e.Conditions
	case trace.Commit:
		if e.Wrote() && h.Roles.IsOperator(e.Program) {
			h.Written[e.Object] = true
		}
	case trace.Load:
		if e.Load != nil {
			h.Losses = h.Losses.Add(e.At, *e.Load)
		}
	default:
	}
	h.Names.Observe(e)
	h.Leases.Observe(*e)
	h.observeFault(e)
	h.observeRun(e)
	h.observeMiss(e)
	h.observeRest(e)
	h.observeAttempt(e)
	h.observeWork(e)
	h.observeTrouble(e)
}

// IsLongRunning reports whether the program is there without a step to run it: an operator, or any container of a pod.
func (h *History) IsLongRunning(program string) bool {
	return h.Roles.IsOperator(program) || h.Joins[program] != nil
}

// Had returns the time that the programs had between two moments, which leaves out what the machine took.
func (h *History) Had(from, to time.Duration) time.Duration {
	return to - from - h.Losses.Between(from, to)
}
