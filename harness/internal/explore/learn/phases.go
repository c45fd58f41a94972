package learn

import (
	"maps"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// Phase is what the operators do in every clean run from one point of rest to the next.
type Phase struct {
	// After and Rest are the steps that wait for rest before it and at its end, and Last is the one before Rest.
	After, Last, Rest string
	// Writes are those that changed their object. The second and the third of the same have an Nth.
	Writes []scenario.Request
	// Reads are gets of a few objects that the operator does not write.
	Reads []scenario.Request
	// Watches are those that got an event.
	Watches []scenario.Watches
	// Deleted holds one object of each resource that went away.
	Deleted []object.ID
	// Took is the longest time until the last change.
	Took time.Duration
}

// mostRepeats is how many of the same write in one phase can each be aimed at.
const mostRepeats = 3

// mostReads is how many of the gets in one phase get a fault.
const mostReads = 3

// Phases returns the plan's phases after the step at the index first, which must be one that waits for rest.
func Phases(p *plan.Plan, first int, runs [][]trace.Event) []Phase {
	runs = slices.Clone(runs)
	for i, events := range runs {
		runs[i] = stabilized(events, history.Of(p, events).Names)
	}
	var phases []Phase
	for _, end := range p.Rests() {
		if end <= first {
			continue
		}
		phase := Phase{After: p.Steps[first].Name, Last: p.Steps[end-1].Name, Rest: p.Steps[end].Name}
		for i, events := range runs {
			seen := Phase{After: phase.After, Last: phase.Last, Rest: phase.Rest}
			seen.study(trace.Roles(p, events), events)
			if i == 0 {
				phase = seen
			}
			phase.Writes, phase.Reads = common(phase.Writes, seen.Writes), common(phase.Reads, seen.Reads)
			phase.Watches, phase.Deleted = common(phase.Watches, seen.Watches), common(phase.Deleted, seen.Deleted)
			phase.Took = max(phase.Took, seen.Took)
		}
		phases = append(phases, phase)
		first = end
	}
	return phases
}

func common[T comparable](a, b []T) []T {
	return slices.DeleteFunc(slices.Clone(a), func(item T) bool { return !slices.Contains(b, item) })
}

func (p *Phase) study(roles plan.Roles, events []trace.Event) {
	endOf := func(step string) int {
		return slices.IndexFunc(events, func(e trace.Event) bool { return e.Type == trace.StepEnd && e.Step == step })
	}
	during := events[max(0, endOf(p.After)):max(0, endOf(p.Rest))]
	changed := map[object.ID]bool{}
	for _, e := range during {
		if e.Type != trace.Change || e.Heartbeat || object.IsRoutine(e.Object.Resource) || object.IsRelease(e.Object) {
			continue
		}
		changed[e.Object] = true
		p.Took = e.At - during[0].At
		if e.Verb == "delete" && !e.Object.IsPattern() {
			addUpTo(&p.Deleted, e.Object, 1, func(other object.ID) bool { return other.Resource == e.Object.Resource })
		}
	}
	for _, e := range events[:max(0, endOf(p.Rest))] {
		if e.Succeeded() && e.Verb == "watch" && roles.IsOperator(e.Program) && slices.ContainsFunc(slices.Collect(maps.Keys(changed)), e.Object.Covers) {
			add(&p.Watches, scenario.Watches{Program: e.Program, Resource: e.Object.Resource})
		}
	}
	p.studyWrites(roles, during, changed)
	for _, e := range during {
		isGet := e.Succeeded() && e.Verb == "get" && e.Object.IsOne() && !object.IsRoutine(e.Object.Resource) && roles.IsOperator(e.Program)
		writesIt := func(other trace.Event) bool {
			return other.Type == trace.Commit && other.Object == e.Object && other.Program == e.Program
		}
		if isGet && !slices.ContainsFunc(events, writesIt) {
			addUpTo(&p.Reads, requestOf(e), mostReads, func(scenario.Request) bool { return true })
		}
	}
}

func requestOf(e trace.Event) scenario.Request {
	return scenario.Request{Program: e.Program, Verb: e.Verb, Resource: e.Object.Resource, Subresource: e.Subresource, Namespace: e.Object.Namespace, Name: e.Object.Name}
}

func (p *Phase) studyWrites(roles plan.Roles, during []trace.Event, changed map[object.ID]bool) {
	times, idle := map[scenario.Request]int{}, idleWrites(during)
	for _, e := range during {
		if e.Type != trace.Commit || !roles.IsOperator(e.Program) || !changed[e.Object] {
			continue
		}
		write := requestOf(e)
		times[write]++
		if times[write] > 1 {
			write.Nth = scenario.Count{Min: times[write], Max: times[write]}
		}
		if write.Nth.Min <= mostRepeats && (write.Nth.IsZero() || !idle[e.Request]) {
			addWrite(&p.Writes, write)
		}
	}
}

// Child is an object that an operator made once the steps had begun, and that is there at the end.
type Child struct {
	ID object.ID
	// Key is one in its data, if it has any.
	Key string
}

// studyChildren finds the first child of each resource.
func (l *learner) studyChildren(events []trace.Event, made map[object.ID]creation) {
	began := slices.IndexFunc(events, func(e trace.Event) bool { return e.Type == trace.StepsBegin })
	var children []Child
	for _, e := range events[max(0, began):] {
		switch {
		case e.Type != trace.Change || !l.roles.IsOperator(made[e.Object].by):
		case e.Verb == "delete":
			children = slices.DeleteFunc(children, func(c Child) bool { return c.ID == e.Object })
		case e.Verb == "create":
			child := Child{ID: e.Object}
			if len(e.Filled) > 0 && e.Filled[0].Path()[0] == "data" {
				child.Key = e.Filled[0].Path()[1]
			}
			children = append(children, child)
		}
	}
	for _, child := range children {
		addUpTo(&l.Children, child, 1, func(other Child) bool { return other.ID.Resource == child.ID.Resource })
	}
}
