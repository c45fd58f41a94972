package learn

import (
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// testTrace turns lines such as "e2e create secrets/a/b" into a trace, a tenth of a second apart. The other lines are "sleep",
// "hit", "says TEXT", and a request that ends in "refused".
func testTrace(lines ...string) []trace.Event {
	var events []trace.Event
	var now time.Duration
	add := func(kind trace.Type, e trace.Event) {
		e.Type, e.Seq, e.At = kind, int64(len(events)+1), now
		events = append(events, e)
	}
	add(trace.Start, trace.Event{Program: "e2e"})
	for _, line := range lines {
		now += 100 * time.Millisecond
		switch words := strings.Fields(line); words[0] {
		case "sleep":
			now += 2 * time.Second
		case "hit":
			add(trace.Miss, trace.Event{Program: "op"})
		case "says":
			add(trace.Log, trace.Event{Program: "e2e", Message: strings.TrimPrefix(line, "says ")})
		default:
			id, _ := object.ParseAny(words[2])
			e := trace.Event{Program: words[0], Verb: words[1], Object: id}
			add(trace.Request, e)
			e.Request, e.Code = int64(len(events)), 200
			if len(words) > 3 {
				e.Code = 409
			} else if !e.Reads() {
				add(trace.Commit, e)
			}
			add(trace.Response, e)
		}
	}
	add(trace.Exit, trace.Event{Program: "e2e"})
	return events
}

const withTest = "operators: [{name: op, run: x}]\nsteps: [{name: e2e, test: x}]"

func nth(program, verb, resource string, n int) scenario.Request {
	return scenario.Request{Program: program, Verb: verb, Resource: resource, Nth: scenario.Count{Min: n, Max: n}}
}

func TestInTestKeepsWhatEveryRunHasAndNamesNothing(t *testing.T) {
	g := NewWithT(t)
	run := func(namespace string, more ...string) []trace.Event {
		return testTrace(append([]string{
			"op watch configmaps", "op create services/a/early", "e2e create configmaps/" + namespace + "/a", "e2e create configmaps/" + namespace + "/b",
			"op create secrets/" + namespace + "/b", "controller-manager create pods/a/unread", "controller-manager create endpoints/a/read", "e2e get endpoints/a/read",
		}, more...)...)
	}
	test := InTest(plantest.Draw(t, withTest, nil), [][]trace.Event{run("x1", "op patch secrets/x1/b"), run("y2")})
	second := nth("e2e", "create", "configmaps", 2)
	g.Expect(test.Reactions).To(Equal([]Reaction{{second, nth("op", "create", "secrets", 0)}, {second, nth("controller-manager", "create", "endpoints", 0)}}))
	watch := scenario.Watches{Program: "op", Resource: "configmaps"}
	g.Expect(test.Lags).To(Equal([]Lag{{nth("e2e", "create", "configmaps", 0), watch}, {second, watch}}))
}

func TestAReactionBelongsToTheWriteBeforeItsRequest(t *testing.T) {
	events := testTrace("e2e create configmaps/a/a", "op create secrets/a/a", "e2e delete configmaps/a/a")
	commit := slices.IndexFunc(events, func(e trace.Event) bool { return e.Type == trace.Commit && e.Program == "op" })
	overtaken := slices.Concat(events[:commit], events[commit+1:len(events)-1], events[commit:commit+1], events[len(events)-1:])
	test := InTest(plantest.Draw(t, withTest, nil), [][]trace.Event{overtaken})
	NewWithT(t).Expect(test.Reactions).To(Equal([]Reaction{{nth("e2e", "create", "configmaps", 0), nth("op", "create", "secrets", 0)}}))
}

func TestOnlyANamespaceWithOtherPodsThanProgramsNeedsItsAccount(t *testing.T) {
	events := testTrace()
	for _, namespace := range []string{"operator", "work", "empty"} {
		made := []trace.Event{{Type: trace.Change, Verb: "create", Object: object.ServiceAccounts.ID(namespace, "default")}}
		if namespace != "empty" {
			made = append(made, trace.Event{Type: trace.Change, Verb: "create", Object: object.Pods.ID(namespace, "p")})
		}
		if namespace == "operator" {
			made = append(made, trace.Event{Type: trace.Join, Program: "p", Object: object.Pods.ID(namespace, "p")}, trace.Event{Type: trace.Start, Program: "p", Pod: "p"})
		}
		events = slices.Insert(events, len(events)-1, made...)
	}
	for i := range events {
		events[i].Seq = int64(i + 1)
	}
	NewWithT(t).Expect(InTest(plantest.Draw(t, withTest, nil), [][]trace.Event{events}).Defaults).To(Equal([]object.ID{object.ServiceAccounts.ID("work", "default")}))
}

func TestConductTellsASleepFromAPoll(t *testing.T) {
	g := NewWithT(t)
	conduct := func(lines ...string) string { return Conduct(plantest.Draw(t, withTest, nil), testTrace(lines...)) }
	polls := conduct("e2e create configmaps/a/a", "e2e get secrets/a/a", "op create secrets/a/a", "sleep", "e2e get secrets/a/a")
	g.Expect(conduct("e2e create configmaps/b/b", "op create secrets/b/b", "e2e get secrets/b/b")).To(Equal(polls))
	g.Expect(conduct("e2e create configmaps/a/a", "op create secrets/a/a", "sleep", "e2e get secrets/a/a")).NotTo(Equal(polls))
	g.Expect(conduct("e2e create configmaps/a/a", "op patch secrets/a/a", "e2e get secrets/a/a")).NotTo(Equal(polls))
}

func TestFailureOf(t *testing.T) {
	const failed = "says   [FAILED] in [It] - a_test.go:1 @ now"
	for name, c := range map[string]struct {
		lines     []string
		cleanup   *scenario.Request
		stored    int
		isRefused bool
	}{
		"the cleanup follows the assertion": {[]string{"e2e create pods/a/a", "hit", "e2e delete pods/a/a", "e2e get pods/a/a", failed, "e2e delete pods/a/b"},
			new(nth("e2e", "delete", "pods", 2)), 2, false},
		"the line reaches the trace late": {[]string{"e2e create pods/a/a", "hit", "e2e get pods/a/a", "e2e delete pods/a/a", failed},
			new(nth("e2e", "delete", "pods", 0)), 1, false},
		"it waits in vain for a deletion": {[]string{"hit", "e2e watch pods/a", "e2e delete pods/a/a", "sleep", failed}, nil, 1, false},
		"a script deletes, and waits for that": {[]string{"e2e create pods/a/a", "hit", "e2e get secrets/a/a", "e2e delete pods/a/a", "e2e get pods/a/a", "e2e delete services/a/a"},
			new(nth("e2e", "delete", "pods", 0)), 1, false},
		"a script's deletion before the fault is its work": {[]string{"e2e delete pods/a/a", "hit", "e2e get pods/a/a", "e2e delete services/a/a"},
			new(nth("e2e", "delete", "services", 0)), 1, false},
		"its write is refused": {[]string{"e2e create pods/a/a", "hit", "e2e update pods/a/a refused", failed}, nil, 1, true},
	} {
		got := FailureOf(testTrace(c.lines...), "e2e")
		NewWithT(t).Expect([]any{got.Cleanup, got.Stored, got.Refused != nil}).To(Equal([]any{c.cleanup, c.stored, c.isRefused}), name)
	}
}

func TestStored(t *testing.T) {
	events := testTrace("e2e patch pods/a/a", "e2e create pods/a/b refused", "op create pods/a/c", "e2e create events/a/a", "e2e patch pods/a/a")
	timedOut := slices.DeleteFunc(slices.Concat([]trace.Event{{Type: trace.Header}, {Type: trace.StepsBegin}}, events), func(e trace.Event) bool { return e.Type == trace.Exit })
	for _, events := range [][]trace.Event{events, timedOut} {
		NewWithT(t).Expect(Stored(plantest.Draw(t, withTest, nil), events)).To(Equal([]string{"patch pods/a/a"}))
	}
}

func TestWriteAfter(t *testing.T) {
	g := NewWithT(t)
	events := testTrace("e2e create pods/a/a", "e2e create events/a/a", "op create pods/a/c", "e2e create pods/a/b")
	g.Expect(WriteAfter(events, "e2e", 1)).To(Equal(new(nth("e2e", "create", "pods", 2))))
	g.Expect(WriteAfter(events, "e2e", 2)).To(BeNil())
}
