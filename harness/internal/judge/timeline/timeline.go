// Package timeline picks from a trace the few moments that tell its story.
package timeline

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// A longer timeline keeps this many moments from each end.
const half = 12

// Describe returns the event's line, or "" if it has none.
func Describe(e trace.Event) string {
	switch e.Type {
	case trace.FaultBegin, trace.FaultStep, trace.FaultEnd:
		return e.Message
	case trace.Miss, trace.Blocked:
		return e.Program + ": " + e.Message
	case trace.Mount:
		return fmt.Sprintf("%s: its mounted %s", e.Program, e.Message)
	case trace.StepBegin:
		if e.Message != "run" && e.Message != "wait" {
			return e.Message
		}
	case trace.Exit:
		switch {
		case e.TimedOut:
			return e.Program + " is still running at its timeout"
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
	var zero time.Duration
	if i := slices.IndexFunc(events, func(e trace.Event) bool { return e.Type == trace.Ready }); i >= 0 {
		zero = events[i].At
	}
	var moments []result.Moment
	counts, first := map[int]int{}, map[string]int{}
	for i, event := range events {
		text := Describe(event)
		if text == "" {
			continue
		}
		if event.Type == trace.FaultEnd || event.Type == trace.FaultStep {
			text += silence(p, events, i)
		}
		if event.Type == trace.Exit && p.IsOperator(event.Program) {
			text += " and is restarted"
		}
		// What follows a fault's step or a change of a mount is a new chapter, even if its words are the same.
		if event.Type != trace.Miss && event.Type != trace.Exit && event.Type != trace.Blocked {
			clear(first)
		}
		if at, seen := first[text]; seen {
			counts[at]++
			continue
		}
		first[text], moments = len(moments), append(moments, result.Moment{AtMs: max(0, event.At-zero).Milliseconds(), Text: text})
	}
	for at, more := range counts {
		moments[at].Text += fmt.Sprintf(" (%d times)", more+1)
	}
	if left := len(moments) - 2*half; left > 1 {
		moments = slices.Replace(moments, half, half+left, result.Moment{AtMs: moments[half].AtMs, Text: fmt.Sprintf("... %d more, in %s", left, trace.FileName)})
	}
	return moments
}

// silence names the programs that asked for the thing, were turned away, and were still there to ask again but did not.
func silence(p *plan.Plan, events []trace.Event, end int) string {
	var silent []string
	for _, miss := range Unrepeated(events, end) {
		stillThere := p.IsOperator(miss.Program) || slices.ContainsFunc(events[end:], func(e trace.Event) bool {
			return e.Type == trace.Exit && e.Program == miss.Program && e.Code != 0
		})
		if stillThere && !slices.Contains(silent, miss.Program) {
			silent = append(silent, miss.Program)
		}
	}
	switch len(silent) {
	case 0:
		return ""
	case 1:
		return "; " + silent[0] + " never asks again"
	}
	return "; " + strings.Join(silent, " and ") + " never ask again"
}

// Unrepeated returns the last miss of each request that failed under the fault ending at the index, and that its
// program neither made again with success nor had a watch for.
func Unrepeated(events []trace.Event, end int) []trace.Event {
	type attempt struct{ program, asked string }
	failed, satisfied := map[int64]bool{}, map[attempt]int64{}
	var watches []trace.Event
	for _, e := range events {
		switch {
		case e.Type != trace.Response:
		case !e.Succeeded() && e.Code != 409:
			failed[e.Request] = true
		case e.Verb == "watch", e.Verb == "list" && e.Seq > events[end].Seq:
			watches = append(watches, e)
		default:
			satisfied[attempt{e.Program, e.Object.String() + e.Path}] = e.Seq
		}
	}
	var misses []trace.Event
	seen := map[attempt]bool{}
	for _, miss := range slices.Backward(events[:end]) {
		key := attempt{miss.Program, miss.Object.String()}
		concerns := events[end].Object.Name == "" || len(miss.Subjects) > 0 && miss.Subjects[0].Label == events[end].Object.String()
		if miss.Type != trace.Miss || miss.Fault != events[end].Fault || !failed[miss.Request] || miss.Object.Name == "" || seen[key] || !concerns {
			continue
		}
		seen[key] = true
		watched := miss.Verb == "get" && slices.ContainsFunc(watches, func(w trace.Event) bool { return w.Program == miss.Program && w.Object.Covers(miss.Object) })
		if satisfied[key] < miss.Seq && !watched {
			misses = append(misses, miss)
		}
	}
	return misses
}
