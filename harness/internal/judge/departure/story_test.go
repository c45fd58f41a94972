package departure_test

import (
	"cmp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/judge/departure"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// story is a trace of the operator op, written as items with semicolons between them, each 10ms after the one before:
//
//	get a 404, update a idle   a request for configmaps/demo/a, which by default gets 200 and, as a write, alters it
//	get a 404!, create a 0!    one that the fault hit; a write with 0 was stored, and its reply lost
//	begin, end, stale, kill    the fault begins or ends, holds back a watch, or kills op
//	step NAME, log TEXT, start, exit, wait, mount, refuse, unmet
type story struct {
	events []trace.Event
	now    time.Duration
}

func (s *story) add(e trace.Event) int64 {
	e.Seq, e.At = int64(len(s.events)+1), s.now
	s.events = append(s.events, e)
	return e.Seq
}

func tell(items string) []trace.Event {
	s := &story{}
	s.add(trace.Event{Type: trace.Header})
	for item := range strings.SplitSeq("start; "+items+"; wait", "; ") {
		s.now += 10 * time.Millisecond
		verb, rest, _ := strings.Cut(item, " ")
		switch verb {
		case "wait":
			s.now += 5 * time.Second
		case "start":
			s.add(trace.Event{Type: trace.Start, Program: "op"})
		case "begin":
			s.add(trace.Event{Type: trace.FaultBegin, Fault: 1, Message: "it begins"})
		case "end":
			s.add(trace.Event{Type: trace.FaultEnd, Fault: 1, Message: "it ends"})
		case "stale":
			s.add(trace.Event{Type: trace.Miss, Fault: 1, Program: "op", Verb: "watch", Message: "watch configmaps -> not told"})
		case "kill":
			s.add(trace.Event{Type: trace.FaultFired, Fault: 1, Program: "op"})
			s.add(trace.Event{Type: trace.Exit, Fault: 1, Program: "op", Signal: "SIGKILL"})
		case "exit":
			s.add(trace.Event{Type: trace.Exit, Program: "op", Code: 1})
		case "step":
			s.add(trace.Event{Type: trace.StepBegin, Step: rest, Check: "steps[0]", Message: rest})
			s.add(trace.Event{Type: trace.StepEnd, Step: rest, Check: "steps[0]"})
		case "log":
			s.add(trace.Event{Type: trace.Log, Program: "op", Message: rest})
		case "mount":
			s.add(trace.Event{Type: trace.Mount, Program: "op", Message: "certificate changed"})
		case "unmet":
			s.add(trace.Event{Type: trace.Check, Check: "expect[0]", Failed: true})
		case "refuse":
			s.add(trace.Event{Type: trace.Unanswered, Program: "op", Object: object.Services.ID("demo", "hook")})
		default:
			s.request(verb, rest)
		}
	}
	s.add(trace.Event{Type: trace.End})
	return s.events
}

func (s *story) request(verb, rest string) {
	rest, isHit := strings.CutSuffix(rest, "!")
	name, outcome, _ := strings.Cut(rest, " ")
	code, _ := strconv.Atoi(cmp.Or(strings.TrimSuffix(outcome, "idle"), "200"))
	e := trace.Event{Type: trace.Request, Program: "op", Verb: verb, Object: object.ID{Resource: "configmaps", Namespace: "demo", Name: name}}
	e.Request = s.add(e)
	if !e.Reads() && code < 300 {
		if outcome != "idle" {
			s.add(trace.Event{Type: trace.Change, Verb: verb, Object: e.Object})
		}
		e.Type = trace.Commit
		s.add(e)
	}
	if isHit {
		miss := e
		miss.Type, miss.Fault, miss.Message = trace.Miss, 1, e.Asked()+" -> "+outcome
		miss.Subjects = []mention.Subject{{Label: e.Object.String()}}
		s.add(miss)
	}
	if code != 0 {
		e.Type, e.Code = trace.Response, code
		s.add(e)
	}
}

// compared returns the departure of a failing story under a fault, with one finding of a rule about configmaps/demo/out.
func compared(t *testing.T, fault, rule, failing string, clean ...string) *result.Departure {
	t.Helper()
	p := plantest.Draw(t, `operators: [{name: op, run: "true", serves: [{service: demo/hook, port: "8443", secret: demo/cert}]}]
steps: [{apply: {apiVersion: v1, kind: Namespace, metadata: {name: demo}}}]
expect: [{tls: demo/hook, secret: demo/cert}]
faults: [`+fault+"]", nil)
	var cleans []departure.Clean
	for _, items := range clean {
		cleans = append(cleans, departure.Clean{Dir: "clean/s", Events: tell(items)})
	}
	return departure.Of(p, tell(failing), []result.Finding{{Rule: rule, Object: "configmaps/demo/out"}}, cleans)
}

// said returns the departure's lines with those labels, without the time and the objects' kind and namespace.
func said(d *result.Departure, labels ...string) string {
	var lines []string
	for _, line := range d.Lines() {
		if line.Label == "departs:" {
			_, line.Text, _ = strings.Cut(line.Text, ", ")
		}
		for _, label := range labels {
			if line.Label == label+":" {
				lines = append(lines, line.Label+" "+strings.ReplaceAll(line.Text, "configmaps/demo/", ""))
			}
		}
	}
	return strings.Join(lines, " | ")
}
