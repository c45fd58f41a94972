package strategy

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// group matches the API group in an object's name, which people leave out.
var group = regexp.MustCompile(`((?:late|lingers|incomplete|reorder|get|list|,|create|update|patch|delete|watch) [a-z]+)(\.[a-z0-9-]+)+`)

// Describe puts faults in a few words.
func Describe(faults []scenario.Fault) string {
	return group.ReplaceAllString(describeInFull(faults), "$1")
}

func describeInFull(faults []scenario.Fault) string {
	var parts []string
	for _, f := range faults {
		parts = append(parts, describeOne(f))
	}
	return strings.Join(parts, " and ")
}

func describeOne(f scenario.Fault) string {
	from := cmp.Or(f.From, &scenario.Trigger{})
	restarts := faultkind.Of(f.Kind()).Family == faultkind.Restart
	program := plan.ProgramOf(f)
	switch {
	case f.Replica != "":
		replica := f.Replica
		f.Replica = ""
		return describeOne(f) + " (replica " + replica + ")"
	case f.To != nil && f.To.Request != nil:
		return strings.TrimSuffix(fmt.Sprintf("%s to before %s, since %s", f, f.To.Request, f.To.Since), ", since ")
	case f.To != nil && f.To.Step != "":
		return fmt.Sprintf("%s to after %s", f, f.To.Step)
	case f.To != nil && f.To.After != nil:
		return fmt.Sprintf("%s to %s after the start", f, f.To.After)
	case f.Reject != nil && f.Reject.Nth.Min > 1: // the number may differ between explorations, and the name must not
		first := *f.Reject
		first.Nth, f.Reject = scenario.Count{}, &first
		return strings.Replace(describeOne(f), "reject ", "reject a later ", 1)
	case f.Reply:
		f.Reply = false
		return strings.Replace(describeOne(f), "hold ", "hold the reply to ", 1)
	case f.Hangs:
		return f.String() + " without an answer"
	case f.WebhookDown != "" && from.Request != nil:
		f.From = nil // that is its first call, whatever its length
		return describeOne(f)
	case from.Since != "":
		first := *from
		first.Since, f.From = "", &first
		return fmt.Sprintf("%s%s, since %s", describeOne(f), ordinal(cmp.Or(from.Request, from.Response)), from.Since)
	case restarts && from.Response != nil && f.Until != nil && f.Until.Step != "":
		return fmt.Sprintf("%s after %s, until after %s", f.Kind(), from.Response, f.Until.Step)
	case restarts && from.Response != nil && from.Response.Program == program:
		return f.Kind() + " after " + from.Response.String()
	case restarts && from.Request != nil && *from.Request == scenario.Request{Program: program}:
		return program + " started last"
	case cmp.Or(from.Request, from.Response) != nil:
		return fmt.Sprintf("%s at %s%s", f, cmp.Or(from.Request, from.Response), ordinal(cmp.Or(from.Request, from.Response)))
	case f.At != "":
		return fmt.Sprintf("%s at %s", f, f.At)
	case len(f.Fields) > 0:
		return fmt.Sprintf("%s without %s", f, f.Fields[0])
	case from.Step != "" && f.Until != nil && f.Until.Step != "":
		return fmt.Sprintf("%s from %s until after %s", f, from.Step, f.Until.Step)
	case from.Step != "":
		f.From = nil
		return describeOne(f) + " after " + from.Step
	case f.Until != nil && f.Until.Step != "":
		return fmt.Sprintf("%s until after %s", f, f.Until.Step)
	case f.Until != nil && f.Until.Missed.Min > 1:
		return fmt.Sprintf("%s %d times", f, f.Until.Missed.Min)
	case f.Lasting():
		return f.String() + " for good"
	case f.Until != nil && !f.Until.Then.IsZero():
		return fmt.Sprintf("%s for %s", f, f.Until.Then)
	case f.Code != 0:
		return fmt.Sprintf("%s with %d", f, f.Code)
	}
	return f.String()
}

func ordinal(request *scenario.Request) string {
	if request == nil || request.Nth.Min < 2 {
		return ""
	}
	return fmt.Sprintf(" (number %d)", request.Nth.Min)
}

// Dependency names what the candidate's first fault is in. It is empty for several things.
func (c Candidate) Dependency() string { return plan.Dependency(c.Faults[0]) }

// IsIn reports whether its first fault is in one of those objects, or in a collection that has one of them.
func (c Candidate) IsIn(id object.ID) bool {
	resource, rest, _ := strings.Cut(strings.TrimPrefix(c.Dependency(), "crd/"), "/")
	plural := func(resource string) string { return strings.Split(resource, ".")[0] }
	if plural(resource) != plural(id.Resource) {
		return false
	}
	own, other := strings.Split(rest, "/"), strings.FieldsFunc(id.Namespace+"/"+id.Name, func(r rune) bool { return r == '/' })
	for i := 0; rest != "" && i < min(len(own), len(other)); i++ {
		if !object.Matches(own[i], other[i]) && !object.Matches(other[i], own[i]) {
			return false
		}
	}
	return true
}
