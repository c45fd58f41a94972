package judge

import (
	"strings"

	"github.com/tardy/tardy/harness/internal/record/trace"
)

// brokenInvariants finds the first change after which each invariant was false.
func brokenInvariants(h *judging) []suspicion {
	var found []suspicion
	broken := map[string]bool{}
	for state := range h.of(trace.Check) {
		if !strings.HasPrefix(state.Check, "always") || !state.Failed || broken[state.Check] {
			continue
		}
		broken[state.Check] = true
		s := suspicion{message: state.Message + ", " + h.whenBroken(state)}
		s.object, s.field = about(h.checkAt(state.Check))
		found = append(found, s)
	}
	return found
}

func (h *evidence) whenBroken(state *trace.Event) string {
	if state == h.first(trace.Check, func(e *trace.Event) bool { return e.Check == state.Check }) {
		return "from the start"
	}
	for change := range h.of(trace.Change) {
		resource, _, _ := strings.Cut(change.Object.String(), "/")
		if change.Revision == state.Revision && strings.HasPrefix(state.Message, resource) {
			return "after " + change.Asked()
		}
	}
	return "during the trial"
}
