package learn

import (
	"fmt"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Behaviours is what the programs have been seen to do: their requests and the answers, their exits, and the conditions
// that they set. Names are left out, so that the same thing done to another object is nothing new.
type Behaviours map[string]bool

// Add takes a trace, and reports whether the programs did something new in it. Running into the fault does not count.
func (b Behaviours) Add(p *plan.Plan, events []trace.Event) (isNew bool) {
	roles := trace.Roles(p, events)
	missed := map[int64]bool{}
	before := len(b)
	for _, e := range events {
		switch {
		case e.Type == trace.Conditions:
			for _, condition := range e.Conditions {
				b[fmt.Sprintln(e.Object.Resource, condition.Type, condition.Status, condition.Reason)] = true
			}
		case e.Type == trace.Miss:
			missed[e.Request] = true
		case !roles.Counts(e.Program, ""):
		case e.Type == trace.Response && e.Code != 0 && !missed[e.Request], e.Type == trace.Exit && e.Fault == 0:
			b[fmt.Sprintln(e.Program, e.Verb, e.Object.Resource, e.Subresource, e.Code)] = true
		}
	}
	return len(b) > before
}
