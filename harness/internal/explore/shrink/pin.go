package shrink

import (
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// Pinned returns plans in which a fault ends at a request, and not after a time. They are for findings that depend on
// which comes first, as two traces of the plan show, of which only the first has the findings.
func Pinned(p *plan.Plan, with, without []trace.Event) []*plan.Plan {
	var plans []*plan.Plan
	for i, f := range p.Faults {
		if f.Until == nil || f.Lasting() {
			continue
		}
		pin := func(until scenario.Trigger) {
			until.AtMost = exactly(max(f.Until.AtMost.Min, time.Minute))
			plans = append(plans, p.Derive(func(p *plan.Plan) { p.Faults[i].Until = &until }))
		}
		// The fault has to last until something has been done.
		done := onlyIn(beforeEnd(p, with, i+1, trace.Event.Succeeded), beforeEnd(p, without, i+1, trace.Event.Succeeded))
		if len(done) > 0 {
			pin(scenario.Trigger{Response: &done[len(done)-1]})
		}
		// Or it has to be over before something is asked.
		isRequest := func(e trace.Event) bool { return e.Type == trace.Request }
		asked := onlyIn(beforeEnd(p, without, i+1, isRequest), beforeEnd(p, with, i+1, isRequest))
		if len(asked) > 0 {
			pin(scenario.Trigger{Request: &asked[0]})
		}
	}
	return plans
}

// beforeEnd returns the kinds of request that had such an event while a fault was on, in the order of the first of each.
func beforeEnd(p *plan.Plan, events []trace.Event, fault int, counts func(trace.Event) bool) []scenario.Request {
	h := history.Of(p, events)
	f := h.Faults[fault-1]
	var kinds []scenario.Request
	for _, e := range events {
		if !f.OnDuring(e.Seq, e.Seq) || !counts(e) || e.Object.Resource == "" || object.IsRoutine(e.Object.Resource) || !h.Roles.Counts(e.Program, "") {
			continue
		}
		id := h.Names.ID(e.Object)
		kind := scenario.Request{Program: e.Program, Verb: e.Verb, Resource: id.Resource, Subresource: e.Subresource, Namespace: id.Namespace, Name: id.Name}
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func onlyIn(these, those []scenario.Request) []scenario.Request {
	return slices.DeleteFunc(these, func(kind scenario.Request) bool { return slices.Contains(those, kind) })
}
