package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/history"
)

// HasLingering reports whether a condition still reports a fault that has ended. A trial waits for that to clear.
func HasLingering(h *history.History) bool { return len(lingering(h)) > 0 }

func lingering(h *history.History) []suspicion {
	var found []suspicion
	for id, conditions := range h.Conditions {
		// A CRD's or an APIService's conditions are the server's, whoever wrote the object.
		if !h.Written[id] || id.Resource == object.CRDs.Key() || id.Resource == object.APIServices.Key() {
			continue
		}
		for _, condition := range conditions {
			f := reportedBy(h, condition)
			if f == nil || h.IsUsual(id, condition) {
				continue
			}
			s := suspicion{object: stableName(h, id), field: condition.Type}
			s.message = fmt.Sprintf("%s still has %s=%s with %s, although the fault %q has ended", id, condition.Type, condition.Status, quote(condition.Message), f.Spec)
			found = append(found, s)
		}
	}
	slices.SortFunc(found, func(a, b suspicion) int { return cmp.Compare(a.message, b.message) })
	return found
}

// reportedBy returns the fault that has ended and that the condition still reports, or nil.
func reportedBy(h *history.History, condition object.Condition) *history.Fault {
	message := mention.Condition(condition)
	// A condition whose status is good may well recall the past in its message.
	if !message.Alarming {
		return nil
	}
	for _, f := range h.Faults {
		if f.Begin != nil && f.End != nil && isExplainedBy(f, []mention.Message{{Text: message.Text}}, f.Begin.Subjects) {
			return f
		}
	}
	return nil
}

// lingeringConditions is only for a trial in which all else has recovered.
func lingeringConditions(h *judging) []suspicion {
	if !h.isInOrder() {
		return nil
	}
	found := lingering(h.History)
	for i := range found {
		found[i].timing = h.end()
		found[i].mayRecover = true
	}
	return found
}
