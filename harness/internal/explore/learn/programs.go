package learn

import (
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// studyPrograms finds the operators that make requests, those that lead, and the phases of each gate.
func (l *learner) studyPrograms(events []trace.Event) {
	leases := map[object.ID]time.Duration{}
	for _, e := range events {
		if e.Type == trace.Change && e.Holder != "" {
			leases[e.Object] = e.Lease
		}
	}
	for _, e := range events {
		switch {
		case l.roles.IsOperator(e.Program) && e.Type == trace.Request:
			add(&l.Callers, e.Program)
			if (e.Verb == "get" || e.Verb == "list") && e.Object.Resource != "" && !object.IsRoutine(e.Object.Resource) {
				add(&l.Reads, scenario.Request{Program: e.Program, Verb: e.Verb, Resource: e.Object.Resource})
			}
		case l.roles.IsOperator(e.Program) && e.Wrote() && leases[e.Object] > 0:
			add(&l.Leaders, Leader{Program: e.Program, Lease: leases[e.Object]})
		case l.roles[e.Program] == plan.Gate && e.Type == trace.Request && e.Object.Resource != "":
			phase := scenario.Request{Program: e.Program, Verb: e.Verb, Resource: e.Object.Resource}
			addUpTo(&l.Phases, phase, maxPhases, func(other scenario.Request) bool { return other.Program == e.Program })
		}
	}
}

// maxPhases is more than a script has, and less than an installer's kinds of object.
const maxPhases = 4 * MaxAlike

func (l *learner) studyInputs(events []trace.Event, made map[object.ID]creation) {
	for _, e := range events {
		if e.Type == trace.StepsBegin {
			return
		}
		c, isMade := made[e.Object]
		isInput := slices.Contains([]string{object.Secrets.Key(), object.ConfigMaps.Key(), object.Namespaces.Key()}, e.Object.Resource) || slices.Contains(l.CRDs, e.Object.Resource)
		if e.Type == trace.Change && isMade && c.by == "" && isInput && slices.ContainsFunc(l.readers[e.Object], l.roles.IsOperator) {
			add(&l.Inputs, e.Object)
		}
	}
}

func (l *learner) studyWatches(events []trace.Event) {
	var open []trace.Event
	for _, e := range events {
		if e.Succeeded() && e.Verb == "watch" && l.roles.Counts(e.Program, "") {
			open = append(open, e)
		}
		for i := 0; e.Type == trace.Change && i < len(open); i++ {
			if open[i].Object.Covers(e.Object) {
				add(&l.Lively, scenario.Watches{Program: open[i].Program, Resource: e.Object.Resource})
			}
		}
	}
}

// studyWork finds out whether the operators did anything about what the steps gave them.
func (l *learner) studyWork(events []trace.Event) {
	isGiven := false
	for _, e := range events {
		isGiven = isGiven || e.Type == trace.StepBegin && l.plan.ChangesCluster(e.Check)
		l.Worked = l.Worked || isGiven && e.Type == trace.Commit && l.roles.IsOperator(e.Program) && !object.IsRoutine(e.Object.Resource)
	}
	l.HasSample = isGiven && len(l.roles.With(plan.Operator)) > 0
}
