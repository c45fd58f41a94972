package timeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Sequels knows what each program did about a request that had failed.
type Sequels struct {
	events []trace.Event
	// These hold the last request, reply and successful reply of each attempt.
	asked, answered, succeeded map[attempt]*trace.Event
	failed                     map[int64]bool
	// reads holds the watches and lists that succeeded.
	reads []*trace.Event
	// told holds the requests that Unrepeated has returned.
	told map[int64]bool
}

// attempt is what a program wants of one thing. A create, an update and a patch all want it written, and any request
// that succeeds tells the program what a get would have.
type attempt struct{ program, thing, want string }

const anything = ""

func attemptOf(e trace.Event) attempt {
	a := attempt{program: e.Program, thing: e.Object.String()}
	if e.Object.Resource == "" {
		a.thing = e.Path
	}
	switch {
	case e.Reads():
	case strings.HasPrefix(e.Verb, "delete"):
		a.want = "delete"
	default:
		a.want = "write " + e.Subresource
	}
	return a
}

// NewSequels reads a whole trace.
func NewSequels(events []trace.Event) *Sequels {
	s := &Sequels{
		events: events, asked: map[attempt]*trace.Event{}, answered: map[attempt]*trace.Event{}, succeeded: map[attempt]*trace.Event{},
		failed: map[int64]bool{}, told: map[int64]bool{},
	}
	for i := range events {
		e := &events[i]
		switch {
		case e.Type == trace.Request:
			note(s.asked, e)
		case e.Succeeded():
			note(s.answered, e)
			note(s.succeeded, e)
		case e.Type == trace.Response:
			note(s.answered, e)
			s.failed[e.Request] = true
		}
		if e.Succeeded() && (e.Verb == "watch" || e.Verb == "list") {
			s.reads = append(s.reads, e)
		}
	}
	return s
}

func note(last map[attempt]*trace.Event, e *trace.Event) {
	a := attemptOf(*e)
	last[a] = e
	a.want = anything
	last[a] = e
}

// Recovered reports whether a later request got the program what it wanted of the one that the event is about.
func (s *Sequels) Recovered(e trace.Event) bool {
	success := s.succeeded[attemptOf(e)]
	return success != nil && success.Request > e.Request
}

// Retry says how the program's last try went, if it tried again after the request that the event is about.
func (s *Sequels) Retry(e trace.Event) string {
	a := attemptOf(e)
	reply := s.answered[a]
	if s.Recovered(e) {
		reply = s.succeeded[a]
	}
	switch {
	case !s.failed[e.Request] || s.asked[a] == nil || s.asked[a].Seq <= e.Request:
		return ""
	case reply == nil || reply.Request <= e.Request:
		return "it asks again, and gets no reply"
	case reply.Succeeded() && reply.Verb == e.Verb:
		return "it asks again later, and gets through"
	case reply.Succeeded():
		return "its later " + reply.Verb + " gets through"
	case reply.Verb == e.Verb:
		return fmt.Sprintf("it asks again, and gets %d", reply.Code)
	}
	return fmt.Sprintf("its later %s gets %d", reply.Verb, reply.Code)
}

// Unrepeated returns the last miss of each request that failed under the fault which has a turn at the index, and that
// its program neither made again nor had a watch for. It returns each only once.
func (s *Sequels) Unrepeated(turn int) []trace.Event {
	at := s.events[turn]
	var misses []trace.Event
	for _, miss := range slices.Backward(s.events[:turn]) {
		if miss.Type != trace.Miss || miss.Fault != at.Fault || !s.failed[miss.Request] || miss.Object.Name == "" || s.told[miss.Request] {
			continue
		}
		concerns := at.Object.Name == "" || len(miss.Subjects) > 0 && miss.Subjects[0].Label == at.Object.String()
		last := s.asked[attemptOf(miss)]
		if concerns && last != nil && last.Seq <= miss.Request && !s.isWatched(miss) {
			s.told[miss.Request] = true
			misses = append(misses, miss)
		}
	}
	return misses
}

func (s *Sequels) isWatched(miss trace.Event) bool {
	return miss.Verb == "get" && slices.ContainsFunc(s.reads, func(read *trace.Event) bool {
		return read.Program == miss.Program && read.Selector == "" && read.Object.Covers(miss.Object) && (read.Verb == "watch" || read.Seq > miss.Seq)
	})
}

// silence names the programs that asked for the thing, were turned away, and were still there to ask again but did not.
func (s *Sequels) silence(roles plan.Roles, turn int) string {
	var told []string
	for _, miss := range s.Unrepeated(turn) {
		stillThere := roles.IsOperator(miss.Program) || slices.ContainsFunc(s.events[turn:], func(e trace.Event) bool {
			return e.Type == trace.Exit && e.Program == miss.Program && e.Code != 0
		})
		about := attemptOf(miss)
		about.want = anything
		watched := " in the next " + result.Length(s.events[len(s.events)-1].At-s.events[turn].At)
		text := "; " + miss.Program + " does not ask again" + watched
		if s.asked[about].Seq > miss.Request {
			text = "; " + miss.Program + " does not repeat its " + miss.Verb + watched
		}
		if stillThere && !slices.Contains(told, text) {
			told = append(told, text)
		}
	}
	return strings.Join(told, "")
}
