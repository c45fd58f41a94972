package judge

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// story writes a trace by hand, since a real program's times would vary with the load.
type story struct {
	events []trace.Event
	now    time.Duration
	// steps counts the gates that have ended.
	steps int
}

var (
	ca     = object.ConfigMaps.ID("default", "ca")
	key    = object.ConfigMaps.ID("default", "key")
	pod    = object.Pods.ID("default", "hook-x7k2p")
	job    = object.ID{Resource: "jobs.batch", Namespace: "default", Name: "hook"}
	lease  = object.Leases.ID("default", "leader")
	widget = object.ID{Resource: "widgets.example.com", Namespace: "default", Name: "w"}
)

func all(id object.ID) object.ID { return object.ID{Resource: id.Resource, Namespace: id.Namespace} }

func subject(id object.ID) []mention.Subject {
	return []mention.Subject{mention.Object(object.NewCatalog(object.Builtin()).Get(id.Resource), id)}
}

func written() *story { return new(story).add(trace.Event{Type: trace.Header, Format: trace.Format}) }

// afterCleanRunWith begins a trial whose clean run has the event after the operator's write of the widget.
func afterCleanRunWith(e trace.Event) *story {
	s := written()
	s.events[0].Usual = history.Usual(history.Of(&plan.Plan{Scenario: scenario.Scenario{Operators: []scenario.Operator{{Name: "op"}}}}, written().start("op").ask("op", "update", widget).add(e).events))
	return s
}

func explored() *story {
	s := written()
	s.events[0].Explored = true
	return s
}

func (s *story) add(e trace.Event) *story {
	e.Seq = int64(len(s.events) + 1)
	e.At = s.now
	e.Revision = e.Seq
	s.events = append(s.events, e)
	return s
}

// with changes the last event.
func (s *story) with(change func(*trace.Event)) *story {
	change(&s.events[len(s.events)-1])
	return s
}

func timedOut(e *trace.Event)   { e.TimedOut = true }
func wasStarved(e *trace.Event) { e.Starved = true }

func (s *story) pass(d time.Duration) *story {
	s.now += d
	return s
}

// lose lets time pass that the machine takes.
func (s *story) lose(d time.Duration) *story {
	return s.pass(d).add(trace.Event{Type: trace.Load, Load: &trace.Sample{Span: d, Lost: d}})
}

func (s *story) sleep(d time.Duration) *story {
	return s.pass(d).add(trace.Event{Type: trace.Load, Load: &trace.Sample{Span: d, Slept: map[string]time.Duration{"gate": d}}})
}

func (s *story) begin(fault int, id object.ID) *story {
	return s.add(trace.Event{Type: trace.FaultBegin, Fault: fault, Subjects: subject(id)})
}

func (s *story) ended(fault int) *story {
	return s.add(trace.Event{Type: trace.FaultEnd, Fault: fault})
}

func (s *story) start(program string) *story {
	return s.add(trace.Event{Type: trace.Start, Program: program})
}

func (s *story) say(program string, lines ...string) *story {
	for _, line := range lines {
		s.add(trace.Event{Type: trace.Log, Program: program, Message: line})
	}
	return s
}

func (s *story) request(program, verb string, id object.ID) *story {
	return s.add(trace.Event{Type: trace.Request, Program: program, Verb: verb, Object: id})
}

// follow adds an event about the last request.
func (s *story) follow(kind trace.Type) *story {
	for _, e := range slices.Backward(s.events) {
		if e.Type == trace.Request {
			return s.add(trace.Event{Type: kind, Program: e.Program, Verb: e.Verb, Object: e.Object, Request: e.Seq})
		}
	}
	panic("the story has no request")
}

func (s *story) reply(code int, message string) *story {
	return s.follow(trace.Response).with(func(e *trace.Event) {
		e.Code = code
		e.Message = message
	})
}

func (s *story) missing(fault int, late object.ID) *story {
	return s.follow(trace.Miss).with(func(e *trace.Event) {
		e.Fault = fault
		e.ByName = e.Object.Name != ""
		e.Subjects = subject(late)
	})
}

func (s *story) ask(program, verb string, id object.ID) *story {
	s.request(program, verb, id)
	if verb == "create" || verb == "update" {
		s.follow(trace.Commit)
	}
	return s.reply(http.StatusOK, "")
}

func (s *story) miss(fault int, program string, id object.ID) *story {
	return s.request(program, "get", id).missing(fault, id).reply(http.StatusNotFound, "not found")
}

func (s *story) missInList(program, verb string, id object.ID) *story {
	return s.request(program, verb, all(id)).missing(1, id).reply(http.StatusOK, "")
}

func (s *story) held(program string, id object.ID) *story {
	return s.request(program, "create", id).missing(1, id).with(func(e *trace.Event) { e.Held = true })
}

func (s *story) exit(program string, code int, output ...string) *story {
	return s.add(trace.Event{Type: trace.Exit, Program: program, Code: code, Output: output})
}

func (s *story) hang(output ...string) *story { return s.exit("gate", 137, output...).with(timedOut) }

// done ends the gate's step.
func (s *story) done() *story {
	s.steps++
	return s.add(trace.Event{Type: trace.StepEnd, Program: "gate", Check: plan.Index("steps", s.steps-1)})
}

func (s *story) check(path, found string) *story {
	return s.add(trace.Event{Type: trace.Check, Check: path, Failed: found != "", Message: found})
}

func (s *story) end(unmet ...string) *story { return s.add(trace.Event{Type: trace.End, Unmet: unmet}) }

func (s *story) repeat(times int, part func(*story) *story) *story {
	for range times {
		part(s)
	}
	return s
}

// judged returns the outcome of the story under a scenario, which is given without its header.
func (s *story) judged(t *testing.T, body string) *Judged {
	t.Helper()
	return Trial(plantest.Draw(t, body, nil), s.events)
}

// summary is the verdict, the rules that were broken, each warning's after a question mark, and after a slash the excuses and doubts that applied.
func summary(o *Judged) string {
	words := []string{string(o.Verdict)}
	for _, finding := range o.Findings {
		words = append(words, finding.Rule)
	}
	for _, warning := range o.Warnings {
		words = append(words, "?", warning.Rule)
	}
	if len(o.Rules) > 0 {
		words = append(append(words, "/"), o.Rules...)
	}
	return strings.Join(words, " ")
}

// example is a trace, and the summary that it must have. says matches a finding or a reason.
type example struct {
	name, scenario string
	story          *story
	want, says     string
}

func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			outcome := e.story.judged(t, e.scenario)
			said := slices.Concat(outcome.Reasons, outcome.Notes)
			for _, finding := range slices.Concat(outcome.Findings, outcome.Warnings) {
				said = append(said, finding.Message)
			}
			if summary(outcome) != e.want || !regexp.MustCompile(e.says).MatchString(strings.Join(said, "\n")) {
				t.Errorf("got %q saying %q; want %q saying /%s/", summary(outcome), said, e.want, e.says)
			}
		})
	}
}

// The parts of scenarios.
const (
	aGate      = "steps: [{name: gate, run: x}]\n"
	anOperator = "operators: [{name: op, run: x}]\n"
	wantsOut   = "expect: [{object: configmaps/default/out}]\n"
	late       = "faults: [{late: configmaps/default/ca}]\n"
	lasting    = "faults: [{late: configmaps/default/ca, until: never}]\n"
	noOut      = "configmaps/default/out does not exist"
	named      = `configmaps "ca" not found`
	vague      = "timed out waiting for the condition"
)

// gateMisses has the gate run into the late ConfigMap.
func (s *story) gateMisses() *story { return s.begin(1, ca).start("gate").miss(1, "gate", ca) }

// operatorStarts has the operator start under the fault, with its expectation unmet.
func (s *story) operatorStarts(late object.ID) *story {
	return s.check("expect[0]", noOut).begin(1, late).start("op")
}
