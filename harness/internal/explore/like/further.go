package like

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/explore/like/clue"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

// Further returns plans that learning may not have made: faults in what the log's clues are about, whether or not a
// program was seen to depend on that, and requests that fail with the log's status.
func (l *Log) Further(base *plan.Plan, profile learn.Profile, manifests manifest.Set, kinds []string) []strategy.Candidate {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	implied := learn.Profile{Callers: profile.Callers, Sources: profile.Sources, Took: profile.Took, ReadyAfter: profile.ReadyAfter}
	made := slices.SortedFunc(maps.Keys(l.made), object.ID.Compare)
	var rejections []strategy.Candidate
	for _, found := range l.clues() {
		imply(&implied, found.Clue, made, manifests)
		if len(kinds) == 0 || slices.Contains(kinds, "reject") {
			rejections = append(rejections, rejected(found.Clue, profile.Writes)...)
		}
	}
	if len(kinds) == 0 {
		kinds = strategy.Tried // with rotateCA, which only a clue can put among the plans
	}
	return append(strategy.Single(base, implied, kinds...), rejections...)
}

// imply adds what a clue is about to the profile. Only an API's name comes from the log; the rest are the cluster's own.
func imply(profile *learn.Profile, c clue.Clue, made []object.ID, manifests manifest.Set) {
	for _, id := range made {
		switch {
		case c.Kind == clue.Missing && isAbout(c, id) && !object.IsRoutine(id.Resource):
			profile.Objects = append(profile.Objects, &learn.Use{ID: id, ByName: true})
		case c.Kind == clue.Forbidden && (id.Resource == object.RoleBindings || id.Resource == object.ClusterRoleBindings):
			profile.Objects = append(profile.Objects, &learn.Use{ID: id, ByName: true})
		case c.Kind == clue.Terminating && isAbout(c, id):
			profile.Deleted = append(profile.Deleted, id)
		}
	}
	isCustom := false
	for item := range manifests.All() {
		name := item.GetName()
		if c.Kind == clue.Unserved && c.IsNamed() && item.GetKind() == object.CRDs.Kind && isAboutAPI(c, "crd/"+name) {
			profile.CRDs, isCustom = append(profile.CRDs, name), true
		}
		isCalled := func(webhook manifest.Reference) bool { return webhook.Name == c.Name || c.IsOf(webhook.Name) }
		if c.Kind == clue.Webhook && slices.ContainsFunc(manifest.References(item.Object), isCalled) {
			profile.Webhooks = append(profile.Webhooks, name)
		}
	}
	if c.Kind != clue.Unserved || isCustom {
		return
	}
	// An aggregated API that the job's cluster had need not be in this one.
	group, _, _ := strings.Cut(c.Name, "/")
	isOwn := slices.ContainsFunc(object.Builtin(), func(r object.Resource) bool { return r.Group == group }) ||
		slices.ContainsFunc(made, func(id object.ID) bool {
			return id.Resource == object.CRDs.Key() && strings.HasSuffix(id.Name, "."+group)
		})
	if !isOwn && len(validation.IsDNS1123Subdomain(group)) == 0 && len(profile.APIs) < mostLeads {
		profile.APIs = append(profile.APIs, c.Name)
	}
	profile.Discovers = true
}

// rejected returns a plan for each write that could have had the clue's status.
func rejected(c clue.Clue, writes []scenario.Request) []strategy.Candidate {
	var all []strategy.Candidate
	for _, write := range writes {
		canConflict := write.Verb == "update" || write.Verb == "patch"
		if codes[c.Kind] != 0 && (c.Kind != clue.Conflict || canConflict && c.IsOf(write.Resource)) {
			all = append(all, strategy.Candidate{Kind: "rejected write", Faults: []scenario.Fault{{Reject: &write, Code: codes[c.Kind]}}, DefaultRecovery: true})
		}
	}
	return all
}
