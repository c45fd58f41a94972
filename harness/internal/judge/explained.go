package judge

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
)

// maxSearched bounds the events in which an explanation is looked for, from a fault's first miss on.
const maxSearched = 2000

// explanations returns what the programs said of the faults, whether or not they had to.
func (h *evidence) explanations() []result.Explanation {
	var found []result.Explanation
	end := h.end().Seq
	for _, f := range h.Faults {
		if !isExplainable(f, end) {
			continue
		}
		subjects := subjectsOf(f, end)
		for _, name := range slices.Concat(h.Roles.With(plan.Operator), h.Roles.With(plan.Gate)) {
			said := h.saidBetween(only(name), f.Hits[0].Seq, min(end, f.Hits[0].Seq+maxSearched))
			i := slices.IndexFunc(said, func(m mention.Message) bool { return isExplainedBy(f, []mention.Message{m}, subjects) })
			if i >= 0 {
				found = append(found, result.Explanation{Program: name, Fault: f.Spec.String(), Message: mention.Shorten(said[i].Text, maxQuote)})
			}
		}
	}
	return found
}

func (h *evidence) operatorExits() []result.Restart {
	var exits []result.Restart
	for _, r := range h.Runs {
		if h.isRestarted(r) {
			_, reason := h.whyExited(r)
			exits = append(exits, result.Restart{Program: r.Exit.Program, Expected: reason})
		}
	}
	return exits
}
