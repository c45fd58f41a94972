package judge

import (
	"fmt"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/scenario"
)

// maxSearched bounds the events in which an explanation is looked for, from a fault's first miss on.
const maxSearched = 2000

// explanations returns what the programs said of the faults, whether or not they had to.
func (h *history) explanations() []result.Explanation {
	var found []result.Explanation
	for _, f := range h.faults {
		if !f.explainable(h.end().Seq) {
			continue
		}
		subjects := f.subjects(h.end().Seq)
		h.plan.EachProgram(func(_, name string, _ scenario.Program) {
			said := h.saidBetween(func(program string) bool { return program == name }, f.hits[0].Seq, min(h.end().Seq, f.hits[0].Seq+maxSearched))
			if i := slices.IndexFunc(said, func(m mention.Message) bool { return f.explainedBy([]mention.Message{m}, subjects) }); i >= 0 {
				found = append(found, result.Explanation{Program: name, Fault: f.spec.String(), Message: fmt.Sprintf("%.*s", maxQuote, said[i].Text)})
			}
		})
	}
	return found
}

func (h *history) operatorExits() []result.Restart {
	var exits []result.Restart
	for _, r := range h.runs {
		if r.exit != nil && h.plan.IsOperator(r.exit.Program) {
			exits = append(exits, result.Restart{Program: r.exit.Program, Expected: h.whyExited(r)})
		}
	}
	return exits
}
