// Package timeline picks from a trace the few moments that tell its story.
package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// A longer timeline keeps this many moments from each end.
const half = 12

// Describe returns the event's line, or "" if it has none.
func Describe(p *plan.Plan, e trace.Event) string {
	switch e.Type {
	case trace.FaultBegin, trace.FaultStep, trace.FaultEnd, trace.Wait:
		return e.Message
	case trace.Rerun:
		return e.Program + " is run again, now that the fault is over"
	case trace.Miss, trace.Blocked:
		return e.Program + ": " + e.Message
	case trace.Mount:
		return fmt.Sprintf("%s: its mounted %s", e.Program, e.Message)
	case trace.Workload:
		if e.Final || !e.Failed {
			return e.Message
		}
	case trace.Unanswered:
		return fmt.Sprintf("%s is Ready, and refuses a connection to %s", e.Program, e.Object)
	case trace.StepBegin:
		if p.ChangesCluster(e.Check) {
			return e.Message
		}
	case trace.Exit:
		switch {
		case e.TimedOut:
			return e.Program + " is still running at its timeout"
		case e.Probe != "":
			return fmt.Sprintf("%s is stopped for its %s", e.Program, strings.ToLower(e.Probe))
		case e.Pod != "" && e.Message != "":
			return e.Program + " is stopped, since " + e.Message
		case e.Signal != "":
			return e.Program + " is ended by " + e.Signal
		}
		return fmt.Sprintf("%s exits %d", e.Program, e.Code)
	default:
	}
	return ""
}

// Of returns the timeline of a whole trace. A line that comes again is counted where it first stood.
func Of(p *plan.Plan, events []trace.Event) []result.Moment {
	zero := Zero(events)
	roles := trace.Roles(p, events)
	waits := leaseWaits(roles, events)
	sequels := NewSequels(events)
	var moments []result.Moment
	counts := map[int]int{}
	first := map[string]int{}
	for i, event := range events {
		text := cmp.Or(Describe(p, event), waits[event.Seq])
		if text == "" {
			continue
		}
		if event.Type == trace.FaultEnd || event.Type == trace.FaultStep {
			text += sequels.silence(roles, i)
		}
		if event.Type == trace.Exit && roles.IsOperator(event.Program) && (event.Pod == "" || event.Message == "") {
			text += " and is restarted"
		}
		// What follows a fault's step or a change of a mount is a new chapter, even if its words are the same.
		if event.Type != trace.Miss && event.Type != trace.Exit && event.Type != trace.Blocked && event.Type != trace.Workload && event.Type != trace.Unanswered {
			clear(first)
		}
		at, seen := first[text]
		if seen {
			counts[at]++
			continue
		}
		first[text] = len(moments)
		moments = append(moments, result.Moment{AtMs: max(0, event.At-zero).Milliseconds(), Text: text})
	}
	for at, more := range counts {
		moments[at].Text += fmt.Sprintf(" (%d times)", more+1)
	}
	left := len(moments) - 2*half
	if left > 1 {
		moments = slices.Replace(moments, half, half+left, result.Moment{AtMs: moments[half].AtMs, Text: fmt.Sprintf("... %d more, in %s", left, trace.FileName)})
	}
	return moments
}

// Zero returns the time that a timeline counts from, which is the end of the setup.
func Zero(events []trace.Event) time.Duration {
	for _, e := range events {
		if e.Type == trace.Ready {
			return e.At
		}
	}
	return 0
}

// leaseWaits returns, by the Seq of its first event, a line for each time that an operator had to wait for a Lease.
// One that takes the Lease with its very next request has not waited.
func leaseWaits(roles plan.Roles, events []trace.Event) map[int64]string {
	lines := map[int64]string{}
	leases := history.NewLeases()
	// began holds the event at which each operator found the Lease held, and looks how often it has since.
	began := map[string]int64{}
	looks := map[string]int{}
	for _, e := range events {
		leases.Observe(e)
		if !roles.IsOperator(e.Program) || e.Object.Resource != object.Leases.Key() && e.Type != trace.Exit {
			continue
		}
		lease := leases.Waiting(e.Program)
		switch {
		case lease == "":
			if looks[e.Program] == 1 && e.Wrote() {
				delete(lines, began[e.Program])
			}
			looks[e.Program] = 0
		case e.Succeeded():
			if looks[e.Program] == 0 {
				began[e.Program] = e.Seq
				lines[e.Seq] = e.Program + " waits for " + lease
			}
			looks[e.Program]++
		}
	}
	return lines
}
