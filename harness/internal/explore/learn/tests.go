package learn

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// Reaction is a write by an operator or a controller that follows one of a test's. Neither has a namespace or a name, which
// tests make up. Each has an Nth, from the second of its kind on.
type Reaction struct{ To, Write scenario.Request }

// Lag is an operator's watch that gets an event after one of a test's writes: of that write, or of the operator's own.
type Lag struct {
	From  scenario.Request
	Watch scenario.Watches
}

// Test is what goes on around one test in each of its clean runs.
type Test struct {
	// Program is the test's own, and Took how long it was until that had ended.
	Program   string
	Took      time.Duration
	Reactions []Reaction
	Lags      []Lag
	// Pods are those that start during it and that are looked at, and Defaults what it needs of a new namespace's objects.
	Pods, Defaults []object.ID
	// CRDs and Webhooks are those that are installed during it, and then used.
	CRDs, Webhooks []string
}

// testRun is one trace of a test.
type testRun struct {
	program string
	roles   plan.Roles
	// all has the events with stable names, and during those from the test's start to its exit.
	all, during []trace.Event
}

// newTestRun reads a trace of a plan whose last step is the test.
func newTestRun(p *plan.Plan, events []trace.Event) testRun {
	program := p.Steps[len(p.Steps)-1].Name
	r := testRun{program: program, roles: trace.Roles(p, events), all: stabilized(events, history.Of(p, events).Names)}
	// A watch may tell the test of a write, and the test go on, before the writer has its reply. So a write counts from its request.
	for i, e := range r.all {
		if e.Type == trace.Commit {
			r.all[i].Seq = e.Request
		}
	}
	slices.SortStableFunc(r.all, func(a, b trace.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	is := func(kind trace.Type) func(trace.Event) bool {
		return func(e trace.Event) bool { return e.Type == kind && e.Program == program }
	}
	r.during = r.all[max(0, slices.IndexFunc(r.all, is(trace.Start))):]
	exit := slices.IndexFunc(r.during, is(trace.Exit))
	if exit >= 0 { // a trial may reach its timeout first
		r.during = r.during[:exit+1]
	}
	return r
}

// InTest returns what the clean runs of a plan have in common, whose last step is one test.
func InTest(p *plan.Plan, traces [][]trace.Event) Test {
	var t Test
	for i, events := range traces {
		r := newTestRun(p, events)
		seen := Test{Program: r.program}
		r.studyObjects(p, &seen)
		if i == 0 {
			t, t.Reactions, t.Lags = seen, r.reactions(), r.lags()
		}
		t.Reactions = slices.DeleteFunc(t.Reactions, func(reaction Reaction) bool { return !r.has(reaction) })
		t.Lags = common(t.Lags, r.lags())
		t.Pods, t.Defaults = common(t.Pods, seen.Pods), common(t.Defaults, seen.Defaults)
		t.CRDs, t.Webhooks = common(t.CRDs, seen.CRDs), common(t.Webhooks, seen.Webhooks)
		t.Took = max(t.Took, r.during[len(r.during)-1].At)
	}
	return t
}

// isWrite leaves out Events, Leases, reviews, tokens and streams, which change nothing that a test waits for.
func isWrite(e trace.Event) bool {
	return e.Object.Resource != "" && !e.Reads() && !object.IsRoutine(e.Object.Resource) &&
		!slices.Contains([]string{"exec", "attach", "portforward", "proxy", "token"}, e.Subresource)
}

func (r testRun) isOwnWrite(e trace.Event) bool {
	return e.Type == trace.Request && e.Program == r.program && isWrite(e)
}

// tally numbers requests as a trigger's nth does. In a trigger, no subresource stands for any.
type tally map[scenario.Request]int

func (t tally) next(e trace.Event) scenario.Request {
	kind := scenario.Request{Program: e.Program, Verb: e.Verb, Resource: e.Object.Resource}
	t[kind]++
	if e.Subresource != "" {
		kind.Subresource = e.Subresource
		t[kind]++
	}
	if t[kind] > 1 {
		kind.Nth = scenario.Count{Min: t[kind], Max: t[kind]}
	}
	return kind
}

func firstOf(request scenario.Request) scenario.Request {
	request.Nth = scenario.Count{}
	return request
}

// reactions returns the first write of each kind after each of the test's, a few times for a kind. A controller's counts only
// if the test looks at that resource before it writes again.
func (r testRun) reactions() []Reaction {
	var found []Reaction
	var to trace.Event
	var toKind scenario.Request
	counts := tally{}
	for i, e := range r.all {
		if r.isOwnWrite(e) {
			to, toKind = e, counts.next(e)
		}
		if e.Type != trace.Commit || !isWrite(e) || e.Program == r.program || e.Seq > r.during[len(r.during)-1].Seq {
			continue
		}
		reaction := Reaction{To: toKind, Write: counts.next(e)}
		isAlike := func(other Reaction) bool { return firstOf(other.Write) == firstOf(reaction.Write) }
		isRepeated := slices.ContainsFunc(found, func(other Reaction) bool { return other.To == toKind && isAlike(other) })
		if to.Seq == 0 || isRepeated || !r.roles.IsOperator(e.Program) && !r.looksAt(e.Object, to.Seq, r.all[i:]) {
			continue
		}
		addUpTo(&found, reaction, mostRepeats, isAlike)
	}
	return found
}

// looksAt reports whether the test reads the object, from a Seq until the first of its writes among the later events.
func (r testRun) looksAt(id object.ID, from int64, later []trace.Event) bool {
	next := slices.IndexFunc(later, r.isOwnWrite)
	return slices.ContainsFunc(r.during, func(e trace.Event) bool {
		return e.Type == trace.Request && e.Program == r.program && e.Reads() && e.Object.Covers(id) && e.Seq > from && (next < 0 || e.Seq < later[next].Seq)
	})
}

// lags leaves out those after the operators' last write, which come too late to matter, and watches with a selector.
func (r testRun) lags() []Lag {
	var found, waiting []Lag
	var open []trace.Event
	var from scenario.Request
	counts := tally{}
	for _, e := range r.all {
		isOperators := r.roles.IsOperator(e.Program)
		switch {
		case r.isOwnWrite(e):
			from = counts.next(e)
		case isOperators && e.Succeeded() && e.Verb == "watch" && e.Selector == "":
			open = append(open, e)
		case e.Type == trace.Commit && isWrite(e) && from.Program != "" && (isOperators || e.Program == r.program):
			for _, watch := range open {
				if watch.Object.Covers(e.Object) {
					waiting = append(waiting, Lag{From: from, Watch: scenario.Watches{Program: watch.Program, Resource: e.Object.Resource}})
				}
			}
			for ; isOperators && len(waiting) > 0; waiting = waiting[1:] {
				addUpTo(&found, waiting[0], mostRepeats, func(other Lag) bool { return other.Watch == waiting[0].Watch })
			}
		}
	}
	return found
}

// has reports whether such a write comes at some time after that one of the test's.
func (r testRun) has(reaction Reaction) bool {
	counts := tally{}
	isDue := false
	return slices.ContainsFunc(r.during, func(e trace.Event) bool {
		isDue = isDue || r.isOwnWrite(e) && counts.next(e) == reaction.To
		return isDue && e.Type == trace.Commit && (tally{}).next(e) == firstOf(reaction.Write)
	})
}

func (r testRun) studyObjects(p *plan.Plan, t *Test) {
	for i, e := range r.during {
		if e.Type != trace.Change || e.Verb != "create" {
			continue
		}
		isAsked := func(test func(trace.Event) bool) bool {
			return slices.ContainsFunc(r.during[i:], func(later trace.Event) bool {
				return later.Type == trace.Request && r.roles.Counts(later.Program, "") && test(later)
			})
		}
		switch id := e.Object; {
		case id.Resource == object.Pods.Key():
			if isAsked(func(read trace.Event) bool {
				return read.Reads() && showsPods(read.Object.Resource) && object.Matches(read.Object.Namespace, id.Namespace)
			}) {
				addUpTo(&t.Pods, id, mostRepeats, func(object.ID) bool { return true })
			}
		case slices.Contains(p.NamespaceDefaults(id.Namespace), id):
			if r.needsDefault(id) {
				addUpTo(&t.Defaults, id, mostRepeats, func(object.ID) bool { return true })
			}
		case id.IsPattern():
		case id.Resource == object.CRDs.Key():
			if isAsked(func(use trace.Event) bool { return use.Object.Resource == id.Name }) {
				addUpTo(&t.CRDs, id.Name, MaxAlike, func(string) bool { return true })
			}
		case strings.Contains(id.Resource, "webhookconfigurations."):
			// The trace does not have its rules. Most are for custom resources.
			if isAsked(func(use trace.Event) bool { return isWrite(use) && !object.IsBuiltin(use.Object.Resource) }) {
				add(&t.Webhooks, id.Name)
			}
		}
	}
}

// showsPods reports whether reading the resource tells a program if pods are ready.
func showsPods(resource string) bool {
	return resource == object.Pods.Key() || object.KeepsPods(resource)
}

// needsDefault takes every pod for one with the default account, unless it is a program's, which has one of its own.
func (r testRun) needsDefault(id object.ID) bool {
	pods := 0
	for _, e := range r.during {
		switch {
		case e.Type == trace.Request && e.Verb == "get" && e.Object == id && r.roles.Counts(e.Program, ""):
			return true
		case e.Type == trace.Change && e.Verb == "create" && object.Pods.ID(id.Namespace, "").Covers(e.Object):
			pods++
		case e.Type == trace.Join && e.Object.Namespace == id.Namespace:
			pods--
		}
	}
	return pods > 0 && id.Resource == object.ServiceAccounts.Key()
}

// sleeps is how long a test has to be silent between a write and a read for that to count as a sleep.
const sleeps = 500 * time.Millisecond

// Conduct sums up a run of the test that is the plan's last step: what it and the operators ask for, the conditions that
// come of that, and where it sleeps. Two tests with the same conduct have the same races, as far as a trace can tell.
func Conduct(p *plan.Plan, events []trace.Event) string {
	r := newTestRun(p, events)
	seen := map[string]bool{}
	var last trace.Event
	for _, e := range r.during {
		for _, condition := range e.Conditions {
			seen[fmt.Sprintln(e.Object.Resource, condition.Type, condition.Status)] = true
		}
		if e.Object.Resource == "" || object.IsRoutine(e.Object.Resource) {
			continue
		}
		if e.Type == trace.Commit && r.roles.IsOperator(e.Program) {
			seen[fmt.Sprintln("operator", e.Verb, e.Object.Resource, e.Subresource)] = true
		}
		if e.Type == trace.Request && e.Program == r.program {
			seen[fmt.Sprintln(e.Verb, e.Object.Resource, e.Subresource, e.Reads() && isWrite(last) && e.At-last.At >= sleeps)] = true
			last = e
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(seen)), "")
}
