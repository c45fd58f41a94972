package world

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// RecordGrants says from which bindings and roles a program's account has its rights. Explore learns from that.
func (w *World) RecordGrants(program string, account object.ID) {
	for _, resource := range []string{object.RoleBindings, object.ClusterRoleBindings} {
		for _, binding := range w.Mirror.List(object.ID{Resource: resource}) {
			if !binds(binding, account) {
				continue
			}
			role := object.ID{Resource: object.ClusterRoles, Name: object.Text(binding, "roleRef", "name")}
			if object.Text(binding, "roleRef", "kind") == "Role" {
				role.Resource = object.Roles
				role.Namespace = binding.GetNamespace()
			}
			id := object.ID{Resource: resource, Namespace: binding.GetNamespace(), Name: binding.GetName()}
			w.Record(trace.Event{Type: trace.Uses, Program: program, Verb: trace.UseBinding, Object: id, Through: []object.ID{role}})
		}
	}
}

func binds(binding *object.Object, account object.ID) bool {
	return slices.ContainsFunc(object.Items(binding, "subjects"), func(subject *object.Object) bool {
		namespace := cmp.Or(object.Text(subject, "namespace"), binding.GetNamespace())
		return subject.GetKind() == rbacv1.ServiceAccountKind && object.ServiceAccounts.ID(namespace, object.Text(subject, "name")) == account
	})
}
