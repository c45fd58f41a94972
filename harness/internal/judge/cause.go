package judge

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// causeOf returns what the programs were last left without between two events, as a finding's Cause. It goes by their
// requests and never by their words, so that a better message does not make another finding of the same flaw.
func (h *evidence) causeOf(isMeant func(program string) bool, from, to int64) string {
	own := h.openMisses(isMeant, from, to)
	others := h.openMisses(func(program string) bool { return !isMeant(program) }, 0, to)
	byName := func(miss *trace.Event) bool { return miss.ByName }
	inList := func(miss *trace.Event) bool { return miss.Object.Resource != "" }
	return cmp.Or(h.lastOf(own, byName), h.lastOf(own, inList), h.lastOf(others, byName))
}

// causeOfExit is causeOf for one run. Without a miss to go by, it takes the request that the program failed on.
func (h *evidence) causeOfExit(r history.Run) string {
	cause := h.causeOf(only(r.Start.Program), r.Start.Seq, r.Exit.Seq)
	if cause != "" {
		return cause
	}
	for _, e := range slices.Backward(h.between(r.Start.Seq, r.Exit.Seq)) {
		if e.Type != trace.Response || !r.IsOwn(&e) || e.Object.Resource == "" || e.Reads() {
			continue
		}
		if e.Code >= http.StatusBadRequest {
			return stableName(h.History, e.Object)
		}
		break
	}
	return ""
}

func only(name string) func(string) bool { return func(program string) bool { return program == name } }

func (h *evidence) lastOf(misses []*trace.Event, matches func(*trace.Event) bool) string {
	for _, miss := range slices.Backward(misses) {
		if matches(miss) {
			return h.askedFor(miss)
		}
	}
	return ""
}

// askedFor prefers what the program asked for to what was late, since a late namespace and a late object in it bring
// out the same flaw.
func (h *evidence) askedFor(miss *trace.Event) string {
	if miss.Object.Resource == "" && len(miss.Subjects) > 0 {
		return miss.Subjects[0].Label
	}
	return cmp.Or(stableName(h.History, miss.Object), miss.Path)
}

// generated matches what looks like the parts that Kubernetes adds to a name. The ids that users have stored leave all
// of that out, whatever its origin.
var generated = regexp.MustCompile(`(-([bcdfghjklmnpqrstvwxz2456789]{5,10}|\*))+$`)

// stableName returns an object's name as a finding's id has it.
func stableName(h *history.History, id object.ID) string {
	id = h.Names.ID(id)
	id.Name = generated.ReplaceAllString(id.Name, "-*")
	return id.Spelled()
}

// openMisses returns the last miss of each thing that the programs had not got since, in the order in which they first
// missed them.
func (h *evidence) openMisses(isMeant func(program string) bool, from, to int64) []*trace.Event {
	type attempt struct{ program, thing string }
	var misses []*trace.Event
	places := map[attempt]int{}
	for miss := range h.of(trace.Miss) {
		if miss.Seq < from || miss.Seq > to || !isMeant(miss.Program) || h.FaultOf(miss) == nil {
			continue
		}
		key := attempt{miss.Program, h.askedFor(miss)}
		place, seen := places[key]
		if seen {
			misses[place] = miss
			continue
		}
		places[key] = len(misses)
		misses = append(misses, miss)
	}
	return slices.DeleteFunc(misses, func(miss *trace.Event) bool { return h.Got(miss, to) })
}

// objectsOf returns the object or the collection that a check is about. It is zero for any other check.
func objectsOf(check scenario.Check) object.ID {
	id, err := object.ParseName(check.Object)
	if err != nil {
		id, _ = object.ParseCollection(check.Objects)
	}
	return id
}

// about returns a finding's Object and Field for a check.
func about(check scenario.Check) (subject, field string) {
	subject = cmp.Or(check.Object, strings.TrimSpace(check.Objects+" "+check.Selector), check.File, check.TLS, check.Trusts)
	if check.Requests != nil {
		subject = check.Requests.String()
	}
	return subject, cmp.Or(check.Condition, check.CEL)
}

func (h *evidence) checkAt(path string) scenario.Check {
	var found scenario.Check
	h.Plan.EachCheck(func(at string, check *scenario.Check) {
		if at == path {
			found = *check
		}
	})
	return found
}
