package learn

import (
	"cmp"
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// studyGrants finds the bindings and the roles that a program has used.
func (l *learner) studyGrants(events []trace.Event, made map[object.ID]creation, manifests manifest.Set) {
	for _, e := range events {
		if e.Type != trace.Uses || e.Verb != trace.UseBinding {
			continue
		}
		if len(e.Through) > 0 && isUnused(roleIn(manifests, e.Through[0]), e, events) {
			continue
		}
		for _, id := range append([]object.ID{e.Object}, e.Through...) {
			_, isMade := made[id]
			if isMade {
				l.use(id).ByName = true
			}
			if isMade && id != e.Object {
				l.use(id).BoundBy = e.Object
			}
		}
	}
}

// roleIn returns either kind of role as the manifests have it, or nil.
func roleIn(manifests manifest.Set, id object.ID) *rbacv1.ClusterRole {
	for item := range manifests.All() {
		isRole := item.GetKind() == "Role" && id.Resource == object.Roles && cmp.Or(item.GetNamespace(), "default") == id.Namespace
		isClusterRole := item.GetKind() == "ClusterRole" && id.Resource == object.ClusterRoles
		if item.GetName() == id.Name && (isRole || isClusterRole) {
			return object.As[rbacv1.ClusterRole](item.Object)
		}
	}
	return nil
}

// isUnused is false for a role whose rules are not known.
func isUnused(role *rbacv1.ClusterRole, grant trace.Event, events []trace.Event) bool {
	if role == nil || role.AggregationRule != nil {
		return false
	}
	seen := map[string]bool{}
	return !slices.ContainsFunc(events, func(e trace.Event) bool {
		inScope := grant.Object.Namespace == "" || grant.Object.Namespace == e.Object.Namespace
		if e.Type != trace.Request || plan.WorkloadOf(e.Program) != plan.WorkloadOf(grant.Program) || !inScope || seen[e.Asked()] {
			return false
		}
		seen[e.Asked()] = true
		plural, group, _ := strings.Cut(e.Object.Resource, ".")
		allows, _ := rbacvalidation.Covers(role.Rules, []rbacv1.PolicyRule{{
			Verbs: []string{e.Verb}, APIGroups: []string{group}, Resources: []string{path.Join(plural, e.Subresource)}, ResourceNames: strings.Fields(e.Object.Name),
		}})
		return allows && plural != ""
	})
}
