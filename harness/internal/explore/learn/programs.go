package learn

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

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
	labelled := map[object.ID]labels.Set{}
	isEarly, stepsDone := true, 0
	for _, e := range events {
		if e.Type == trace.Change && e.Verb == "create" {
			labelled[e.Object] = e.Labels
		}
		isEarly = isEarly && e.Type != trace.StepsBegin
		if e.Type == trace.StepEnd && strings.HasPrefix(e.Check, "steps") {
			stepsDone++
		}
		if e.Succeeded() && e.Verb == "watch" && l.roles.Counts(e.Program, "") {
			open = append(open, e)
		}
		for i := 0; e.Type == trace.Change && i < len(open); i++ {
			if open[i].Object.Covers(e.Object) && l.maySelect(open[i], labelled[e.Object]) {
				seen := l.lively(scenario.Watches{Program: open[i].Program, Resource: e.Object.Resource})
				seen.IsEarly, seen.StepsDone = seen.IsEarly || isEarly, max(seen.StepsDone, stepsDone)
			}
		}
	}
}

// lively returns the profile's entry for the watch, which it adds if there is none.
func (l *learner) lively(watch scenario.Watches) *Lively {
	at := slices.IndexFunc(l.Lively, func(known Lively) bool { return known.Watch == watch })
	if at < 0 {
		at, l.Lively = len(l.Lively), append(l.Lively, Lively{Watch: watch})
	}
	return &l.Lively[at]
}

// maySelect goes by the labels that an object was created with, which are all that the trace has. An object that is
// given the watch's label only later is missed here, but then a write of that resource tells of it.
func (l *learner) maySelect(watch trace.Event, created labels.Set) bool {
	selector, err := labels.Parse(watch.Selector)
	isWritten := slices.ContainsFunc(l.Writes, func(write scenario.Request) bool { return write.Resource == watch.Object.Resource })
	return err != nil || selector.Matches(created) || isWritten
}

func (l *learner) studyUsers(events []trace.Event) {
	for _, e := range events {
		isUse := e.Type == trace.Request && l.roles.Counts(e.Program, "") || e.Type == trace.Uses || e.Type == trace.Join
		for _, id := range append([]object.ID{e.Object}, e.Through...) {
			if isUse && id.Resource != "" && e.Program != "" && !slices.Contains(l.Users[id], e.Program) {
				l.Users[id] = append(l.Users[id], e.Program)
			}
		}
	}
}

// mostSampled is enough for each object of a resource that a plan can name.
const mostSampled = 4 * MaxAlike

// studyWork finds out whether the operators did anything about what the steps gave them.
func (l *learner) studyWork(events []trace.Event) {
	isGiven := false
	for _, e := range events {
		isGiven = isGiven || e.Type == trace.StepBegin && l.plan.ChangesCluster(e.Check)
		if isGiven && e.Type == trace.Change && !object.IsRoutine(e.Object.Resource) && !e.Heartbeat {
			addUpTo(&l.Sample, e.Object, mostSampled, func(other object.ID) bool { return other.Resource == e.Object.Resource })
		}
		l.Worked = l.Worked || isGiven && e.Type == trace.Commit && l.roles.IsOperator(e.Program) && !object.IsRoutine(e.Object.Resource)
	}
	l.HasSample = isGiven && len(l.roles.With(plan.Operator)) > 0
}
