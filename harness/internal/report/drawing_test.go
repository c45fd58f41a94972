package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

var settings = object.ConfigMaps.ID("default", "settings")

// tale writes a trace by hand, with a second between its events.
type tale struct {
	events []trace.Event
	now    time.Duration
}

func (s *tale) add(e trace.Event) int64 {
	s.now += time.Second
	e.Seq = int64(len(s.events) + 1)
	e.At = s.now
	s.events = append(s.events, e)
	return e.Seq
}

// ask takes a request such as "patch 422". A ! after it makes it a miss, and the code 0 leaves out the reply.
func (s *tale) ask(request string) {
	e := trace.Event{Type: trace.Request, Program: "op", Object: settings}
	_, _ = fmt.Sscan(strings.TrimSuffix(request, "!"), &e.Verb, &e.Code)
	e.Request = s.add(e)
	if strings.HasSuffix(request, "!") {
		miss := e
		miss.Type = trace.Miss
		miss.Fault = 1
		miss.Message = request
		s.add(miss)
	}
	if e.Code != 0 {
		e.Type = trace.Response
		s.add(e)
	}
}

const rejecting = "operators: [{name: op, run: x}]\nfaults: [{reject: {verb: patch}}]\n"

func (s *tale) draw(t *testing.T, body string) waterfall {
	t.Helper()
	s.add(trace.Event{Type: trace.End})
	return draw(plantest.Draw(t, body, nil), s.events, result.Trial{Verdict: result.Fail})
}

func TestWhatIsSaidOfARetryIsTrue(t *testing.T) {
	for _, c := range []struct{ requests, chain, timeline string }{
		{"patch 500!", "does not try to patch", "op does not ask again"},
		{"patch 500!, patch 422", "it asks again, and gets 422", ""},
		{"patch 500!, patch 200", "it asks again later, and gets through", ""},
		{"patch 500!, patch 0", "it asks again, and gets no reply", ""},
		{"patch 500!, get 200", "does not try to patch", "op does not repeat its patch"},
		{"patch 500!, delete 200", "does not try to patch", "op does not repeat its patch"},
		{"patch 500!, update 200", "its later update gets through", ""},
		{"create 500!, create 409", "it asks again, and gets 409", ""},
		{"get 404!, create 201", "its later create gets through", ""},
		{"get 404!, get 403", "it asks again, and gets 403", ""},
		{"get 404!", "does not try to get", "op does not ask again"},
	} {
		s := &tale{}
		s.add(trace.Event{Type: trace.FaultBegin, Fault: 1, Message: "begins"})
		requests := strings.Split(c.requests, ", ")
		s.ask(requests[0])
		s.add(trace.Event{Type: trace.FaultStep, Fault: 1, Message: "turns"})
		s.add(trace.Event{Type: trace.FaultEnd, Fault: 1, Message: "ends"})
		for _, request := range requests[1:] {
			s.ask(request)
		}
		claims := regexp.MustCompile(`does not try to \w+|it asks again[^}]*|its later[^}]*|op does not (ask again|repeat its \w+)`)
		inChain := claims.FindAllString(fmt.Sprint(s.draw(t, rejecting).Chain), -1)
		inTimeline := claims.FindAllString(fmt.Sprint(timeline.Of(plantest.Draw(t, rejecting, nil), s.events)), -1)
		if strings.Join(inChain, "|") != c.chain || strings.Join(inTimeline, "|") != c.timeline {
			t.Errorf("%s: the chain says %q, and the timeline %q", c.requests, inChain, inTimeline)
		}
	}
}

func TestOnlyASkippedSilenceIsFolded(t *testing.T) {
	for clock, want := range map[string]int{"real": 0, "skip": 2} {
		s := &tale{}
		for i := range 400 {
			s.ask("get 404")
			if i == 100 {
				s.add(trace.Event{Type: trace.Log, Program: "op", Message: "something new"})
			}
		}
		drawn := s.draw(t, rejecting+"clock: "+clock)
		news := drawn.Marks[101].From
		if len(drawn.Folds) != want || want > 0 && (drawn.Folds[0].To != news-foldMargin || drawn.Folds[1].From != news+foldMargin) {
			t.Errorf("%s: got %v around %v", clock, drawn.Folds, news)
		}
	}
}

func TestAWorkloadsLaneHasARowForEachPodThatIsThere(t *testing.T) {
	s := &tale{}
	for _, change := range []string{"a Pending", "b Pending", "a Ready", "a Gone", "c Ready"} {
		pod, stage, _ := strings.Cut(change, " ")
		s.add(trace.Event{Type: trace.Stage, Program: "web", Pod: pod, Message: stage})
	}
	s.add(trace.Event{Type: trace.Start, Program: "web/main", Pod: "b"})
	s.add(trace.Event{Type: trace.KubeEvent, Program: "web", Object: object.Events.ID("default", "b.x7k2p"), Message: "Unhealthy: Liveness probe failed: 500"})
	s.add(trace.Event{Type: trace.Start, Program: "web/main", Pod: "b"})
	drawn := s.draw(t, rejecting)
	var got []string
	for _, m := range drawn.Marks {
		if drawn.Lanes[m.Lane] == (lane{Name: "pods of web", Pods: 2}) {
			got = append(got, fmt.Sprint(m.Class, " ", m.Row, m.From, m.To))
		}
	}
	want := []string{"waiting 0 1 3", "waiting 1 2 9", "ready 0 3 4", "ready 0 5 9", "probe 1 7 7", "restart 1 8 8"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func chainOf(drawn waterfall) string {
	var lines []string
	for _, l := range drawn.Chain {
		if !drawn.Lanes[drawn.Marks[l.Mark].Lane].Quiet {
			lines = append(lines, l.Text)
		}
	}
	return strings.Join(lines, "|")
}

var web = object.ID{Resource: "deployments.apps", Namespace: "default", Name: "web"}

func (s *tale) workload(state string) {
	s.add(trace.Event{Type: trace.Workload, Program: "web", Object: web, Failed: state != "is available", Message: web.String() + " " + state})
}

func TestTheChainShowsThatAPodCouldNotBeCreated(t *testing.T) {
	s := &tale{}
	s.add(trace.Event{Type: trace.Join, Program: "controller-manager", Role: plan.System})
	for range 2 {
		e := trace.Event{Type: trace.Request, Program: "controller-manager", Verb: "create", Object: object.Pods.ID("default", "")}
		e.Request = s.add(e)
		e.Type, e.Fault, e.Message = trace.Miss, 1, "create pods/default -> 403"
		s.add(e)
		e.Type, e.Code = trace.Response, 403
		s.add(e)
	}
	s.workload("is not available")
	s.workload("is not available: its pods are forbidden")
	s.add(trace.Event{Type: trace.FaultBegin, Fault: 1, Message: "the account is late"})
	s.add(trace.Event{Type: trace.FaultEnd, Fault: 1, Message: "the account arrives"})
	s.workload("is not available: its container main has not started")
	s.workload("is available")
	// No fault is on now, so this is no part of the story.
	s.workload("is not available")
	s.workload("is available")
	want := "the account is late|controller-manager: create pods/default -> 403 (one of 2 such)|" +
		"deployments/default/web is not available: its pods are forbidden|the account arrives|deployments/default/web is available"
	got := chainOf(s.draw(t, rejecting))
	if got != want {
		t.Errorf("got %q", got)
	}
}

func TestWhatIsNotReadyHasItsLatestReason(t *testing.T) {
	s := &tale{}
	notReady := func() {
		s.workload("is not available: its container main runs and is not ready")
		s.add(trace.Event{Type: trace.Stage, Program: "web", Pod: "a", Message: "Not ready"})
	}
	ready := func() {
		s.add(trace.Event{Type: trace.Stage, Program: "web", Pod: "a", Message: trace.StageReady})
		s.workload("is available")
	}
	s.add(trace.Event{Type: trace.Probe, Program: "web", Pod: "a", Delay: 10 * time.Second})
	notReady()
	ready()
	notReady()
	ready()
	notReady()
	for _, code := range []string{"500", "503"} {
		s.add(trace.Event{Type: trace.KubeEvent, Program: "web", Object: object.Events.ID("default", "a.x"), Message: "Unhealthy: Readiness probe failed: " + code})
	}
	drawn := s.draw(t, rejecting)
	var reasons []string
	for _, m := range drawn.Marks {
		if m.Class == "waiting" {
			_, reason, _ := strings.Cut(m.Label, "ot ready")
			reasons = append(reasons, reason)
		}
	}
	const delayed, failed = ": its readiness probe begins after 10.0s", ": Readiness probe failed: 503"
	if !slices.Equal(reasons, []string{delayed, delayed, "", "", failed, failed}) || !strings.HasSuffix(chainOf(drawn), "is not ready"+failed) {
		t.Errorf("got %q, and the chain %q", reasons, chainOf(drawn))
	}
}

func TestOnlyAWaitForRestThatEndedIsAPointOfRest(t *testing.T) {
	s := &tale{}
	s.add(trace.Event{Type: trace.StepEnd, Step: "installed"})
	s.add(trace.Event{Type: trace.StepEnd, Step: "gate"})
	s.add(trace.Event{Type: trace.StepEnd, Step: "changed", Failed: true, Message: "it timed out"})
	got := chainOf(s.draw(t, rejecting+"steps: [{name: installed, wait: {rest: true}}, {name: gate, run: x}, {name: changed, wait: {rest: true}}]"))
	if got != "the programs are at rest: installed|changed: it timed out" {
		t.Errorf("got %q", got)
	}
}

func TestTheChainHasAMissBeforeTheFailureThatItCauses(t *testing.T) {
	s := &tale{}
	s.add(trace.Event{Type: trace.FaultBegin, Fault: 1, Message: "begins"})
	s.ask("get 404!")
	s.add(trace.Event{Type: trace.Exit, Program: "gate", Code: 1})
	s.ask("get 404!")
	got := chainOf(s.draw(t, rejecting+"steps: [{name: gate, run: x}]"))
	if !strings.HasPrefix(got, "begins|op: get 404!") || !strings.HasSuffix(got, "|gate exits 1") {
		t.Errorf("got %q", got)
	}
}
