package judge

import (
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
	plan       *plan.Plan
	faults     []*faultHistory
	written    map[object.ID]bool
	conditions map[object.ID][]object.Condition
}

// NewLingering returns one that has seen nothing.
func NewLingering(p *plan.Plan) *Lingering {
	return &Lingering{plan: p, faults: read(p, nil).faults, written: map[object.ID]bool{}, conditions: map[object.ID][]object.Condition{}}
}

// Observe takes the next event.
func (l *Lingering) Observe(event trace.Event) {
	switch {
	case event.Type == trace.Conditions:
		l.conditions[event.Object] = event.Conditions
	case event.Wrote() && l.plan.IsOperator(event.Program):
		l.written[event.Object] = true
	case event.Fault < 1 || event.Fault > len(l.faults):
	case event.Type == trace.FaultBegin:
		l.faults[event.Fault-1].begin = &event
	case event.Type == trace.FaultEnd:
		l.faults[event.Fault-1].end = &event
	}
}

// Findings describes each such condition.
func (l *Lingering) Findings() []string {
	var findings []string
	for id, conditions := range l.conditions {
		// A CRD's or an APIService's conditions are the server's, whoever wrote the object.
		if !l.written[id] || id.Resource == object.CRDs.Key() || id.Resource == object.APIServices.Key() {
			continue
		}
		for _, condition := range conditions {
			// A condition whose status is good may well recall the past in its message.
			message := mention.Condition(condition)
			for _, f := range l.faults {
				if message.Alarming && f.begin != nil && f.end != nil && f.explainedBy([]mention.Message{{Text: message.Text}}, f.begin.Subjects) {
					findings = append(findings, fmt.Sprintf("%s still has %s=%s with %s, although the fault %q has ended",
						id, condition.Type, condition.Status, quote(condition.Message), f.spec))
				}
			}
		}
	}
	return slices.Sorted(slices.Values(findings))
}
