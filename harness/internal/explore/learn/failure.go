package learn

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/testlog"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// Failure is the point at which a test gave up.
type Failure struct {
	At time.Duration
	// Refused is the reply to its last request before that, if that was a write which failed.
	Refused *trace.Event
	// Cleanup is its first write afterwards, or nil, and Stored counts those that the server had stored before.
	Cleanup *scenario.Request
	Stored  int
}

// outputLag is how much later than a request a line may reach the trace that was printed before it.
const outputLag = time.Second

// FailureOf reads the trace of a test that has failed. The point is the line with its assertion, if the output has one, or else
// the start of the deletions that it ends with. It is never before a fault first got in the way.
func FailureOf(events []trace.Event, program string) Failure {
	lines, printed := trace.Output(events, program)
	assertion, isPrinted := testlog.Failure(lines)
	end := max(0, slices.IndexFunc(events, func(e trace.Event) bool {
		return isPrinted && e.Seq == printed[assertion.Line].Seq || e.Type == trace.Exit && e.Program == program
	}))
	hit := slices.IndexFunc(events, func(e trace.Event) bool { return e.Type == trace.Miss || e.Type == trace.FaultFired })
	isDelete := func(e trace.Event) bool {
		return e.Type == trace.Request && e.Program == program && strings.HasPrefix(e.Verb, "delete")
	}
	failure := Failure{At: events[end].At}
	cleanup := end
	for i, e := range slices.Backward(events[:end]) {
		if e.Type != trace.Request || e.Program != program || e.Object.Resource == "" {
			continue
		}
		// kubectl delete and helm uninstall read what they delete, and wait until that has gone.
		isAbout := func(other trace.Event) bool { return isDelete(other) && other.Object.Resource == e.Object.Resource }
		isPartOfIt := e.Reads() && slices.ContainsFunc(events[hit+1:], isAbout) || object.IsRelease(e.Object)
		if i > hit && isDelete(e) && (!isPrinted || failure.At-e.At < outputLag) {
			cleanup = i
		} else if i <= hit || isPrinted || !isPartOfIt {
			failure.readLast(events, i, isPrinted)
			break
		}
	}
	for _, e := range events[:cleanup] {
		if e.Type == trace.Commit && e.Program == program && isWrite(e) {
			failure.Stored++
		}
	}
	failure.Cleanup = writeFrom(events, program, cleanup)
	return failure
}

// readLast takes the test's last request before it gave up. Without a line to go by, its reply is the moment, unless it is a watch.
func (f *Failure) readLast(events []trace.Event, index int, isPrinted bool) {
	for _, reply := range events[index:] {
		if reply.Type != trace.Response || reply.Request != events[index].Seq {
			continue
		}
		if !reply.Reads() && reply.Code >= http.StatusBadRequest {
			f.Refused = &reply
		}
		if !isPrinted && reply.Verb != "watch" {
			f.At = reply.At
		}
	}
}

// WriteAfter returns the write that a test sends once the server has stored that many of its writes, or nil.
func WriteAfter(events []trace.Event, program string, stored int) *scenario.Request {
	for i, e := range events {
		if stored == 0 {
			return writeFrom(events, program, i)
		}
		if e.Type == trace.Commit && e.Program == program && isWrite(e) {
			stored--
		}
	}
	return nil
}

// Stored returns the writes that the server has stored of the test that is the plan's last step, sorted and each once.
func Stored(p *plan.Plan, events []trace.Event) []string {
	r := newTestRun(p, events)
	var stored []string
	for _, e := range r.all {
		if e.Type == trace.Commit && e.Program == r.program && isWrite(e) {
			stored = append(stored, e.Asked())
		}
	}
	slices.Sort(stored)
	return slices.Compact(stored)
}

func writeFrom(events []trace.Event, program string, index int) *scenario.Request {
	counts := tally{}
	for i, e := range events {
		if e.Type == trace.Request && e.Program == program && isWrite(e) {
			write := counts.next(e)
			if i >= index {
				return &write
			}
		}
	}
	return nil
}
