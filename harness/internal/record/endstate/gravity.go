package endstate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// readiness matches the fields of a status that say whether the object works.
var readiness = regexp.MustCompile(`(?i)conditions\[[^\]]*\]\.status$|\.(\w*(ready|available)\w*|phase|state|succeeded)$`)

// isGrave reports whether a difference is in an object's spec or data, its finalizers or its readiness. An address
// from a load balancer is readiness too, whichever it is, and so is having any status at all.
func isGrave(keys []string, isMissing, lacksStatus bool) bool {
	path := pathOf(keys)
	switch keys[0] {
	case ".metadata":
		return strings.HasPrefix(path, "metadata.finalizers") || path == "metadata.deletionTimestamp"
	case ".status":
		return lacksStatus || readiness.MatchString(path) || isMissing && strings.HasPrefix(path, "status.loadBalancer")
	}
	return true
}

// isRemnant reports whether a field that the clean runs lack only shows that trouble has passed: it is empty, or a
// condition that is in good order.
func isRemnant(keys []string, f *field) bool {
	condition, isCondition := conditionAt(keys, f)
	if isCondition {
		return !mention.Condition(condition).Alarming
	}
	return slices.Contains([]string{`""`, "0", "false"}, f.text())
}

// deniesTrouble reports whether a field is a condition such as Suspended=False, which says no more than its absence does.
// A controller may write one only if it has seen the trouble.
func deniesTrouble(keys []string, f *field) bool {
	condition, isCondition := conditionAt(keys, f)
	return isCondition && condition.Status == "False" && !mention.Condition(condition).Alarming
}

func conditionAt(keys []string, f *field) (condition object.Condition, found bool) {
	if len(keys) < 2 || !strings.HasSuffix(keys[len(keys)-2], "onditions") {
		return condition, false
	}
	return object.Condition{Type: strings.Trim(keys[len(keys)-1], "[]"), Status: strings.Trim(f.at(".status").text(), `"`)}, true
}

// Ignores reports whether a scenario's sameEnd leaves the place out. Its names are resolved.
func Ignores(sameEnd scenario.SameEnd, place trace.Place) bool {
	return slices.ContainsFunc(sameEnd.Ignore, func(ignored scenario.Ignored) bool {
		id, _ := object.ParseAny(ignored.Objects) // the plan has been validated
		if place.Object.Namespace == "" && id.Name == "" {
			id.Namespace, id.Name = "", id.Namespace
		}
		return id.Covers(place.Object) && (len(ignored.Fields) == 0 || slices.ContainsFunc(ignored.Fields, func(field string) bool {
			rest, isPrefix := strings.CutPrefix(place.Field, field)
			return isPrefix && (rest == "" || rest[0] == '.' || rest[0] == '[')
		}))
	})
}
