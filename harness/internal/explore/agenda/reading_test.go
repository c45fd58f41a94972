package agenda_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/agenda"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// story is a trace that is being written, in which each event takes a millisecond.
type story struct {
	events []trace.Event
	now    time.Duration
}

func (s *story) add(e trace.Event) *story {
	s.now += time.Millisecond
	e.Seq, e.At = int64(len(s.events)+1), s.now
	s.events = append(s.events, e)
	return s
}

func (s *story) wait(d time.Duration) *story {
	s.now += d
	return s
}

// ask is a request such as "op create a" with its reply. It runs into the fault with that number, unless that is 0.
func (s *story) ask(request string, fault, code int) *story {
	words := append(strings.Fields(request), "")
	e := trace.Event{Type: trace.Request, Program: words[0], Verb: words[1], Object: object.Secrets.ID("shop", words[2])}
	if e.Verb == "list" {
		e.Object = object.ID{Resource: words[2]}
	}
	s.add(e)
	e.Request, e.Code = int64(len(s.events)), code
	if !e.Reads() && code < 300 {
		e.Type = trace.Commit
		s.add(e)
	}
	if fault > 0 {
		miss := e
		miss.Type, miss.Fault, miss.Code = trace.Miss, fault, 0
		s.add(miss)
	}
	e.Type = trace.Response
	return s.add(e)
}

func (s *story) end(fault int) *story       { return s.add(trace.Event{Type: trace.FaultEnd, Fault: fault}) }
func (s *story) exit() *story               { return s.add(trace.Event{Type: trace.Exit, Program: "op"}) }
func (s *story) rest() *story               { return s.add(trace.Event{Type: trace.StepEnd, Step: "rest"}) }
func (s *story) done(request string) *story { return s.ask(request, 0, 200) }
func (s *story) rejected(request string, fault int) *story {
	return s.ask(request, fault, 500).end(fault)
}

func (s *story) killed(request string, fault int) *story {
	return s.done(request).add(trace.Event{Type: trace.FaultFired, Program: "op", Fault: fault}).exit().end(fault)
}

func read(t *testing.T, faults string, s *story) []agenda.Reading {
	const programs = "operators: [{name: op, run: x}, {name: other, run: x}]\nsteps: [{name: rest, wait: {rest: true}}]\n"
	return agenda.Read(plantest.Draw(t, programs+"faults: "+faults, nil), s.events)
}

func TestWhatMayMaskAFault(t *testing.T) {
	const (
		rejects  = "[{reject: {verb: create}}, {reject: {verb: create}}]"
		losses   = "[{lose: {verb: create}}, {lose: {verb: create}}]"
		bindings = "[{late: clusterrolebindings/a}, {late: clusterrolebindings/b}]"
		lates    = "[{late: secrets/shop/a}, {late: secrets/shop/b}]"
	)
	refusedLists := func() *story { return new(story).ask("op list pods", 1, 403).ask("op list nodes", 2, 403) }
	for name, c := range map[string]struct {
		faults string
		story  *story
		rivals string
	}{
		"each is retried before the next": {rejects, new(story).rejected("op create a", 1).done("op create a").rejected("op create b", 2).done("op create b"), "[] []"},
		"the next one's retry redoes it":  {rejects, new(story).rejected("op create a", 1).rejected("op create b", 2).done("op create a").done("op create b"), "[1] [0]"},
		"it is never retried":             {rejects, new(story).rejected("op create a", 1).rejected("op create b", 2).done("op create b"), "[1] []"},
		"a point of rest lies between":    {rejects, new(story).rejected("op create a", 1).rest().rejected("op create b", 2).done("op create b"), "[] []"},
		"they hit different programs":     {rejects, new(story).rejected("op create a", 1).rejected("other create b", 2).done("op create a").done("other create b"), "[] []"},
		"the next one brings a restart":   {rejects, new(story).rejected("op create a", 1).done("op create a").rejected("op create b", 2).exit().done("op create b"), "[1] [0]"},
		"a write follows a lost reply":    {losses, new(story).ask("op create a", 1, 0).end(1).ask("op create b", 2, 0).end(2), "[] []"},
		"informers wait side by side":     {bindings, refusedLists().end(1).end(2).done("op list pods").done("op list nodes"), "[] []"},
		"both refuse the same list": {bindings, new(story).ask("op list pods", 1, 403).add(trace.Event{Type: trace.Miss, Fault: 2, Program: "op", Verb: "list", Object: object.ID{Resource: "pods"}, Request: 1}).
			end(1).end(2).done("op list pods"), "[1] [0]"},
		"they wait, and the program exits": {bindings, refusedLists().exit().end(1).end(2).done("op list pods").done("op list nodes"), "[1] [0]"},
		"objects are missed side by side":  {lates, new(story).ask("op get a", 1, 404).ask("op get b", 2, 404).end(1).end(2).done("op get a").done("op get b"), "[1] [0]"},
		"one kill follows another":         {"[{kill: op}, {kill: op}]", new(story).killed("op create a", 1).killed("op create b", 2), "[] []"},
	} {
		readings := read(t, c.faults, c.story)
		got := fmt.Sprint(readings[0].Rivals, readings[1].Rivals)
		if got != c.rivals || readings[0].FirstHit == 0 || readings[1].FirstHit == 0 {
			t.Errorf("%s: the rivals are %s, and not %s: %+v", name, got, c.rivals, readings)
		}
	}
}

func TestEvidenceOfAWait(t *testing.T) {
	retries := func(pauses ...int) *story {
		s := new(story)
		for _, pause := range pauses {
			s.ask("op get a", 1, 404).wait(time.Duration(pause) * time.Second)
		}
		return s
	}
	const manner = "op get secrets/shop/a 404"
	for name, c := range map[string]struct {
		story *story
		want  agenda.Evidence
	}{
		"it never fires":            {new(story).end(1), agenda.Evidence{}},
		"the period is steady":      {retries(9, 9, 9, 9, 9, 9, 9, 9, 9, 1).end(1).wait(8 * time.Second).done("op create b"), agenda.Evidence{Manner: manner, Waits: true, Steady: true}},
		"the pauses double":         {retries(1, 2, 4, 8, 16, 32, 9).end(1).wait(55 * time.Second).done("op create b"), agenda.Evidence{Manner: manner, Waits: true}},
		"the end wakes the program": {retries(1, 2, 4, 8, 16, 32, 9).end(1).done("op create b"), agenda.Evidence{Manner: manner, Waits: true, Steady: true}},
		"the program gives up":      {retries(1, 1).exit().end(1), agenda.Evidence{Manner: manner, Steady: true}},
		"an informer is refused":    {new(story).ask("op list pods", 1, 403).end(1), agenda.Evidence{Manner: "op list 403", Waits: true, Steady: true}},
	} {
		got := read(t, "[{late: secrets/shop/a}]", c.story)[0].Evidence
		if got != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
