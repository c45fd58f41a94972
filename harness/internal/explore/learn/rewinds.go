package learn

import (
	"maps"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// maxRewinds is enough for an operator's first write, and for both sides of a patch or a delete.
const maxRewinds = 3

// studyRewinds finds the moments to which an operator could be rewound: before its first write of something that it
// lists, and on each side of a step that patches or deletes. Informers that stream their lists never get old data.
func (l *learner) studyRewinds(events []trace.Event) {
	lists := map[string][]object.ID{}
	stored := map[int64]bool{}
	for _, e := range events {
		if e.Type == trace.Commit {
			stored[e.Request] = true
		}
		if e.AnyVersion && e.Succeeded() && l.roles.IsOperator(e.Program) && !object.IsRoutine(e.Object.Resource) {
			lists[e.Program] = append(lists[e.Program], e.Object)
		}
	}
	for _, program := range slices.Sorted(maps.Keys(lists)) {
		isListed := func(e trace.Event) bool {
			return slices.ContainsFunc(lists[program], func(collection object.ID) bool { return collection.Covers(e.Object) })
		}
		learn := func(moment Rewind, after []trace.Event) {
			if slices.ContainsFunc(after, func(e trace.Event) bool { return e.Type == trace.Change && !e.Heartbeat && isListed(e) }) {
				addUpTo(&l.Rewinds, moment, maxRewinds, func(other Rewind) bool { return other.Program == program })
			}
		}
		// A change can reach the trace before the commit of the write that made it, but never before the request.
		first := slices.IndexFunc(events, func(e trace.Event) bool {
			return e.Type == trace.Request && e.Program == program && stored[e.Seq] && isListed(e)
		})
		hasWrite := slices.ContainsFunc(l.Rewinds, func(other Rewind) bool { return other.Program == program && other.Step == "" })
		if first >= 0 && !hasWrite {
			e := events[first]
			learn(Rewind{Program: program, Write: scenario.Request{Program: program, Verb: e.Verb, Resource: e.Object.Resource, Subresource: e.Subresource}}, events[first:])
		}
		for i, e := range events {
			step := l.plan.StepIndex(e.Step)
			if e.Type != trace.StepEnd || step < 0 || step == len(l.plan.Steps)-1 {
				continue
			}
			if l.plan.IsEdit(e.Check) || l.plan.IsEdit(plan.Index("steps", step+1)) {
				learn(Rewind{Program: program, Step: e.Step}, events[i:])
			}
		}
	}
}
