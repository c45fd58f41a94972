package learn

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// studyWebhooks finds those that the server calls for a program. One that only the scenario's own steps call holds up no program.
func (l *learner) studyWebhooks(manifests manifest.Set, runs [][]trace.Event) {
	for item := range manifests.All() {
		hooks := slices.DeleteFunc(manifest.References(item.Object), func(hook manifest.Reference) bool { return hook.Service.Name == "" })
		first := slices.IndexFunc(l.Writes, func(write scenario.Request) bool {
			return slices.ContainsFunc(hooks, func(hook manifest.Reference) bool { return hook.Admits(write.Verb, write.Resource, write.Subresource) })
		})
		switch {
		case slices.Contains(l.Webhooks, item.GetName()):
		case first >= 0:
			l.Webhooks = append(l.Webhooks, item.GetName())
			if l.HasSample && l.roles.IsOperator(l.Writes[first].Program) {
				l.FirstCalls = append(l.FirstCalls, Call{item.GetName(), l.Writes[first]})
			}
		case len(hooks) > 0 && item.GetKind() == object.CRDs.Kind && slices.ContainsFunc(runs, l.needsConversion(item.Object)):
			l.Webhooks = append(l.Webhooks, item.GetName())
		}
	}
}

// needsConversion reports whether, in a trace, there are objects of the CRD and a program asks for another version than is stored.
func (l *learner) needsConversion(crd *object.Object) func([]trace.Event) bool {
	var stored string
	for _, version := range object.Items(crd, "spec", "versions") {
		if version.Object["storage"] == true {
			stored = object.Text(version, "name")
		}
	}
	return func(events []trace.Event) bool {
		var isAskedFor, hasObjects bool
		for _, e := range events {
			if e.Object.Resource == crd.GetName() {
				isAskedFor = isAskedFor || e.Type == trace.Request && e.Version != stored && l.roles.Counts(e.Program, "")
				hasObjects = hasObjects || e.Type == trace.Change
			}
		}
		return isAskedFor && hasObjects
	}
}
