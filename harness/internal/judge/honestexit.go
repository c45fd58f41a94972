package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

func gatesThatHadToFail(h *judging) []suspicion {
	var found []suspicion
	for _, g := range h.gates {
		if g.Exit.Code == 0 && g.step.Outcome == scenario.Fails {
			found = append(found, suspicion{program: g.step.Name, message: exited(g.Exit) + ", but its outcome must be failure"})
		}
	}
	return found
}

// falseGuards finds gates that claim what is not so.
func falseGuards(h *judging) []suspicion {
	var found []suspicion
	for _, g := range h.gates {
		if g.Exit.Code != 0 {
			continue
		}
		for i, guard := range g.step.Guards {
			state := h.falseThroughout(g, plan.Index(g.path+".guards", i), guard)
			if state == "" {
				continue
			}
			s := suspicion{program: g.step.Name, message: exited(g.Exit) + ", although " + state}
			s.object, s.field = about(guard)
			found = append(found, s)
		}
	}
	return found
}

// panics finds each program's first panic.
func panics(h *judging) []suspicion {
	var found []suspicion
	watchers := map[string]*mention.Panics{}
	caught := map[string]bool{}
	for line := range h.of(trace.Log) {
		speaker := line.Program + " " + line.Pod
		if watchers[speaker] == nil {
			watchers[speaker] = &mention.Panics{}
		}
		heading := watchers[speaker].Next(line.Message)
		if heading == "" || caught[line.Program] || h.Roles[line.Program] == plan.Test {
			continue
		}
		caught[line.Program] = true
		s := suspicion{program: line.Program, field: h.topFrame(line), cause: h.causeOf(only(line.Program), 0, line.Seq)}
		s.message = fmt.Sprintf("%s panicked: %s", line.Program, quote(heading))
		if s.field != "" {
			s.message += " in " + s.field
		}
		found = append(found, s)
	}
	return found
}

// topFrame returns the function in which a panic happened, given the line that showed it. It is "" without a stack.
func (h *evidence) topFrame(shown *trace.Event) string {
	const nearby = 200
	var lines []string
	for _, e := range h.between(shown.Seq-1, shown.Seq+nearby) {
		if e.Type == trace.Log && e.Program == shown.Program && e.Pod == shown.Pod {
			lines = append(lines, e.Message)
		}
	}
	return mention.TopFrame(lines)
}

// falseThroughout returns what the guard found if it was false from the gate's last look to its exit. What turned
// false after that look is no lie. Objects go by revision, because the mirror records them a moment late.
func (h *evidence) falseThroughout(g gate, path string, guard scenario.Check) string {
	from := g.Start.Seq
	to := cmp.Or(h.first(trace.StepEnd, func(end *trace.Event) bool { return end.Check == g.path }), h.end()).Seq
	position := func(e *trace.Event) int64 { return e.Seq }
	if guard.Object+guard.Objects != "" {
		from = h.lastLook(g, guard)
		to = g.Exit.Revision
		position = func(e *trace.Event) int64 { return e.Revision }
	} else if guard.Requests != nil {
		from = g.Exit.Seq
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

// lastLook returns the revision at which the gate last began to read the guard's objects, or else at which it started.
// Of objects that it read one by one, the earliest of those last reads counts, since it cannot read them all at once.
func (h *evidence) lastLook(g gate, guard scenario.Check) int64 {
	subject := objectsOf(guard)
	looks := map[object.ID]int64{}
	for _, e := range h.between(g.Start.Seq, g.Exit.Seq) {
		if e.Type == trace.Request && e.Program == g.step.Name && e.Reads() && (subject.Covers(e.Object) || e.Object.Covers(subject)) {
			// A watch shows what follows a list, which is what the gate may still be acting on.
			_, listed := looks[e.Object]
			if e.Verb != "watch" || !listed {
				looks[e.Object] = e.Revision
			}
		}
	}
	if len(looks) == 0 {
		return g.Start.Revision
	}
	return slices.Min(slices.Collect(maps.Values(looks)))
}
