package judge

import (
	"regexp"

	"github.com/tardy/tardy/harness/internal/record/trace"
)

// differences finds objects that do not end up as they do after a clean run.
func differences(h *judging) []suspicion {
	end := h.end()
	if len(end.Differences) == 0 || h.hasWorkUndone() {
		return nil
	}
	var found []suspicion
	for i, difference := range end.Differences {
		s := suspicion{message: difference, timing: end, mayRecover: true, isMinor: i < len(end.Differing) && (end.Differing[i].Minor || h.missedAnEdit(end.Differing[i]))}
		s.object, s.field = placeOf(end, i)
		found = append(found, s)
	}
	return found
}

// missedAnEdit reports whether the field is of a late object that came only after a step had patched or deleted
// something. A program may rightly react to that just once, in the objects that are there at the time.
func (h *evidence) missedAnEdit(place trace.Place) bool {
	edited := false
	for _, e := range h.events {
		edited = edited || e.Type == trace.StepBegin && h.Plan.IsEdit(e.Check)
		if e.Type == trace.FaultStep && e.Object.Covers(place.Object) {
			return edited && place.Field != ""
		}
	}
	return false
}

// storedPlace reads a difference in a trace that was saved without their places.
var storedPlace = regexp.MustCompile(`^(?:programs leave \d+ of )?([^\s,]*[^\s,:])(?:: (\S+))?`)

// origin matches a list's key that is a UID, which an id has as dots.
var origin = regexp.MustCompile(`\[<the uid of [^>]*>\]`)

func placeOf(end *trace.Event, i int) (subject, field string) {
	if i < len(end.Differing) {
		return generated.ReplaceAllString(end.Differing[i].Object.String(), "-*"), origin.ReplaceAllString(end.Differing[i].Field, "[...]")
	}
	match := storedPlace.FindStringSubmatch(end.Differences[i])
	if match == nil {
		return "", ""
	}
	return generated.ReplaceAllString(match[1], "-*"), match[2]
}
