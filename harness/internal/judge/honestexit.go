package judge

import (
	"maps"
	"regexp"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

var (
	// Go's panics are told from a message that only starts that way by the stack that follows.
	panicHeading = regexp.MustCompile(`^(panic|fatal error): `)
	panicStack   = regexp.MustCompile(`^goroutine \d+ .*\[`)
	otherPanics  = regexp.MustCompile(`Observed a panic|http2?: panic serving|^thread '.*' .*panicked at`)
)

// honestExit finds gates that claim what is not so, and programs that panic.
func honestExit(h *history, o *opinion) {
	for _, g := range h.gates() {
		if g.exit.Code != 0 {
			continue
		}
		if g.step.Outcome == scenario.Fails {
			o.findf("%s, but its outcome must be failure", exited(g.exit))
		}
		for i, guard := range g.step.Guards {
			if found := h.falseThroughout(g, plan.Index(g.path+".guards", i), guard); found != "" {
				o.findf("%s, although %s", exited(g.exit), found)
			}
		}
	}
	headings := map[string]string{}
	for line := range h.of(trace.Log) {
		switch {
		case panicHeading.MatchString(line.Message):
			headings[line.Program] = line.Message
		case panicStack.MatchString(line.Message) && headings[line.Program] != "":
			o.findf("%s panicked: %s", line.Program, quote(headings[line.Program]))
			delete(headings, line.Program)
		case otherPanics.MatchString(line.Message):
			o.findf("%s panicked: %s", line.Program, quote(line.Message))
		}
	}
}

// falseThroughout returns what the guard found if it was false from the gate's last look to its exit. What turned
// false after that look is no lie. Objects go by revision, because the mirror records them a moment late.
func (h *history) falseThroughout(g gate, path string, guard scenario.Check) string {
	from, to, position := g.start.Seq, h.stepEnd(g).Seq, func(e *trace.Event) int64 { return e.Seq }
	if guard.Object+guard.Objects != "" {
		from, to, position = h.lastLook(g, guard), g.exit.Revision, func(e *trace.Event) int64 { return e.Revision }
	} else if guard.Requests != nil {
		from = g.exit.Seq
	}
	found := ""
	for state := range h.of(trace.Check) {
		switch {
		case state.Check != path || position(state) > to:
		case position(state) > from && (found == "" || !state.Failed):
			return ""
		default:
			found = state.Message
		}
	}
	return found
}

func (h *history) stepEnd(g gate) *trace.Event {
	for end := range h.of(trace.StepEnd) {
		if end.Check == g.path {
			return end
		}
	}
	return h.end()
}

// lastLook returns the revision at which the gate last began to read the guard's objects, or else at which it started.
// Of objects that it read one by one, the earliest of those last reads counts, since it cannot read them all at once.
func (h *history) lastLook(g gate, guard scenario.Check) int64 {
	subject, err := object.ParseName(guard.Object)
	if err != nil {
		subject, _ = object.ParseCollection(guard.Objects)
	}
	looks := map[object.ID]int64{}
	for _, e := range h.between(g.start.Seq, g.exit.Seq) {
		reads := e.Verb == "get" || e.Verb == "list" || e.Verb == "watch"
		if e.Type == trace.Request && e.Program == g.step.Name && reads && (subject.Covers(e.Object) || e.Object.Covers(subject)) {
			// A watch shows what follows a list, which is what the gate may still be acting on.
			if _, listed := looks[e.Object]; e.Verb != "watch" || !listed {
				looks[e.Object] = e.Revision
			}
		}
	}
	if len(looks) == 0 {
		return g.start.Revision
	}
	return slices.Min(slices.Collect(maps.Values(looks)))
}
