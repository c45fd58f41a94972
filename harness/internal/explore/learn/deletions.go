package learn

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// slowToGo has the resources whose objects commonly take their time over a deletion.
var slowToGo = []string{object.Namespaces.Key(), object.Pods.Key(), object.Claims.Key(), object.CRDs.Key()}

// studyDeletions finds the objects that were deleted, and that a program watched or asked for again.
func (l *learner) studyDeletions(events []trace.Event) {
	for _, gone := range events {
		id := gone.Object
		_, isNamed := l.named[id]
		if gone.Type != trace.Change || gone.Verb != "delete" || !isNamed || !slices.Contains(slowToGo, id.Resource) {
			continue
		}
		wouldNotice := func(e trace.Event) bool {
			isAbout := e.Object.Covers(id) && e.Verb != "delete" && e.Verb != "deletecollection"
			isInside := e.Verb == "create" && (id == object.Namespaces.ID("", e.Object.Namespace) || id == object.CRDs.ID("", e.Object.Resource))
			return e.Type == trace.Request && l.roles.Counts(e.Program, "") && (isAbout && e.Verb == "watch" || e.Seq > gone.Seq && (isAbout || isInside))
		}
		if slices.ContainsFunc(events, wouldNotice) {
			addUpTo(&l.Deleted, id, 2, func(other object.ID) bool { return other.Resource == id.Resource })
		}
	}
}
