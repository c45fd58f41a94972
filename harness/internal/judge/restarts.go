package judge

import (
	"fmt"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// restarts finds operators that exit for no reason that the plan explains.
func restarts(h *history, o *opinion) {
	unexplained := map[string][]*trace.Event{}
	for _, r := range h.runs {
		if r.exit == nil || !h.plan.IsOperator(r.exit.Program) {
			continue
		}
		if why := h.whyExited(r); why != "" {
			o.notef("%s was restarted after it exited %d, which is expected: %s", r.exit.Program, r.exit.Code, why)
		} else {
			unexplained[r.exit.Program] = append(unexplained[r.exit.Program], r.exit)
		}
	}
	for _, operator := range h.plan.Operators {
		if exits := unexplained[operator.Name]; len(exits) == 1 {
			o.findf("%s, and nothing in the plan explains that", exited(exits[0]))
		} else if len(exits) > 1 {
			o.findf("%s and %s more, and nothing in the plan explains that", exited(exits[0]), times(len(exits)-1))
		}
	}
}

func (h *history) whyExited(r run) string {
	name, life := r.exit.Program, h.between(r.start.Seq, r.exit.Seq)
	if r.exit.Fault != 0 {
		return "the plan killed it"
	}
	if r.exit.Message != "" {
		return r.exit.Message
	}
	// A pod's start is seen late, and its mounts change late, so what changed during the run before counts too.
	since := r.start.Seq
	if slices.ContainsFunc(h.plan.Operators, func(o scenario.Operator) bool { return o.Name == name && o.Workload != "" }) {
		since = 0
		for _, earlier := range h.runs {
			if earlier.start.Program == name && earlier.start.Seq < r.start.Seq {
				since = earlier.start.Seq
			}
		}
	}
	for _, e := range slices.Backward(h.between(since, r.exit.Seq)) {
		if e.Type == trace.Mount && e.Program == name {
			return fmt.Sprintf("its mounted %s (%s)", e.Message, e.Object)
		}
	}
	leads := slices.ContainsFunc(life, func(e trace.Event) bool { return e.Program == name && e.Object.Resource == object.Leases.Key() })
	for _, f := range h.faults {
		hits := f.hitsBy(name, r.exit.Seq)
		switch cutOff := f.spec.Outage == name || f.spec.Pause == name; {
		case len(hits) == 0 || !f.onDuring(r.start.Seq, r.exit.Seq):
		case leads && (cutOff || slices.ContainsFunc(hits, func(hit *trace.Event) bool { return hit.Object.Resource == object.Leases.Key() })):
			return fmt.Sprintf("it lost its lease to the fault %q", f.spec)
		case f.explainedBy(mention.Lines(r.exit.Output[max(0, len(r.exit.Output)-lastWords):]), f.subjects(r.exit.Seq)):
			// Leaving it to the restart to try again is a sound way to wait.
			return fmt.Sprintf("it ran into the fault %q and said so", f.spec)
		}
	}
	return ""
}

// lastWords is how many lines before an exit can be taken as its reason.
const lastWords = 3

// WhyExited says why an operator's exit, given by its Seq, is expected, or is "".
func WhyExited(p *plan.Plan, events []trace.Event, exit int64) string {
	h := read(p, events)
	for _, r := range h.runs {
		if r.exit != nil && r.exit.Seq == exit && p.IsOperator(r.exit.Program) {
			return h.whyExited(r)
		}
	}
	return ""
}
