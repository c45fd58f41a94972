package timeline

import (
	"strings"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Doing says what a running trial is at since the event. It is "" if the event changes nothing of that.
func Doing(p *plan.Plan, e trace.Event) string {
	switch e.Type {
	case trace.Header:
		return "setting up"
	case trace.Ready:
		return "starting the programs"
	case trace.StepBegin:
		return strings.TrimPrefix(e.Step+": ", ": ") + describeStep(e)
	case trace.StepsBegin, trace.StepEnd:
		return "waiting for the programs to converge"
	case trace.End:
		return "cleaning up"
	case trace.Start:
		if p.Roles()[e.Program].RunsToAnEnd() {
			return e.Program + " is running"
		}
		return ""
	default:
		return Describe(p, e)
	}
}

func describeStep(e trace.Event) string {
	switch e.Message {
	case "run":
		return "starting"
	case "wait":
		return "waiting"
	}
	return e.Message
}
