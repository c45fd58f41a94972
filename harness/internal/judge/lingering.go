package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Lingering is the part of explains that finds conditions which still report a fault that has ended. It takes events one
// by one, so that a trial can wait for such a condition to clear before it ends.
type Lingering struct {
	roles      plan.Roles
	faults     []*faultHistory
	written    map[object.ID]bool
	conditions map[object.ID][]object.Condition
}

// NewLingering returns one that has seen nothing.
func NewLingering(p *plan.Plan) *Lingering {
	return &Lingering{roles: p.Roles(), faults: read(p, nil).faults, written: map[object.ID]bool{}, conditions: map[object.ID][]object.Condition{}}
}

// Observe takes the next event.
func (l *Lingering) Observe(event trace.Event) {
	switch {
	case event.Type == trace.Conditions:
		l.conditions[event.Object] = event.Conditions
	case event.Type == trace.Join:
		l.roles[event.Program] = event.Role
	case event.Wrote() && l.roles.IsOperator(event.Program):
		l.written[event.Object] = true
	case event.Fault < 1 || event.Fault > len(l.faults):
	case event.Type == trace.FaultBegin:
		l.faults[event.Fault-1].begin = &event
	case event.Type == trace.FaultEnd:
		l.faults[event.Fault-1].end = &event
	}
}

// Any reports whether there is such a condition.
func (l *Lingering) Any() bool { return len(l.suspicions()) > 0 }

func (l *Lingering) suspicions() []suspicion {
	var found []suspicion
	for id, conditions := range l.conditions {
		// A CRD's or an APIService's conditions are the server's, whoever wrote the object.
		if !l.written[id] || id.Resource == object.CRDs.Key() || id.Resource == object.APIServices.Key() {
			continue
		}
		for _, condition := range conditions {
			f := l.reportedBy(condition)
			if f == nil {
				continue
			}
			var s suspicion
			s.Object = stableName(id)
			s.Field = condition.Type
			s.Message = fmt.Sprintf("%s still has %s=%s with %s, although the fault %q has ended", id, condition.Type, condition.Status, quote(condition.Message), f.spec)
			found = append(found, s)
		}
	}
	slices.SortFunc(found, func(a, b suspicion) int { return cmp.Compare(a.Message, b.Message) })
	return found
}

// reportedBy returns the fault that has ended and that the condition still reports, or nil.
func (l *Lingering) reportedBy(condition object.Condition) *faultHistory {
	message := mention.Condition(condition)
	// A condition whose status is good may well recall the past in its message.
	if !message.Alarming {
		return nil
	}
	for _, f := range l.faults {
		if f.begin != nil && f.end != nil && f.explainedBy([]mention.Message{{Text: message.Text}}, f.begin.Subjects) {
			return f
		}
	}
	return nil
}

// lingeringConditions is only for a trial in which all else has recovered.
func lingeringConditions(h *hearing) []suspicion {
	end := h.end()
	if len(end.Unmet)+len(end.Unavailable)+len(end.Differences) > 0 || end.TimedOut || h.lastingAt(end.Seq) {
		return nil
	}
	lingering := NewLingering(h.plan)
	for _, event := range h.events {
		lingering.Observe(event)
	}
	found := lingering.suspicions()
	for i := range found {
		found[i].timing = end
	}
	return found
}
