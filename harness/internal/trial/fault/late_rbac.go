package fault

import (
	"cmp"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

type decodable = interface{ Unmarshal([]byte) error }

func reader(o *object.Object) func(into decodable) {
	return func(into decodable) {
		_ = kruntime.DefaultUnstructuredConverter.FromUnstructured(o.Object, into) // what does not convert grants nothing
	}
}

// forbiddenUser finds whom the authorizer has turned away.
var forbiddenUser = regexp.MustCompile(`User "([^"]+)" cannot `)

// access is something that a user has asked to do.
type access struct {
	user, namespace string
	rule            rbacv1.PolicyRule
}

// noteForbidden records a refusal that a late role or binding would have prevented.
func (l *late) noteForbidden(lacks []lack, r *proxy.Request, response *proxy.Response) {
	if len(lacks) == 0 {
		return
	}
	refused, outcome := refusedAccess(r, response)
	if refused.user == "" {
		return
	}
	cause := l.policyWith(lacks).lackingFor(refused)
	if cause == nil {
		return
	}
	// The program cannot know which binding it lacks. All that it can say is that it is not allowed.
	permission := mention.Subject{Label: "the missing permission", Phrases: []string{
		"forbidden", "403", "permission", "permissions", "not allowed", "access denied", "not authorized", "rbac",
	}}
	l.missed(r, miss{
		outcome: outcome + ", without " + cause.id.String(), subjects: append([]mention.Subject{permission}, l.subjectsFor(*cause)...),
		byName: response.Code() == http.StatusForbidden, // a review is most often on behalf of somebody else
	})
}

// refusedAccess returns what the authorizer has turned down, by a 403 or in a review such as a webhook makes.
func refusedAccess(r *proxy.Request, response *proxy.Response) (refused access, outcome string) {
	match := forbiddenUser.FindStringSubmatch(response.Message())
	if response.Code() == http.StatusForbidden && match != nil {
		return access{user: match[1], namespace: r.Namespace(), rule: ruleFor(r)}, "403"
	}
	var review authorizationv1.SubjectAccessReview
	if strings.TrimPrefix(r.Object.Resource, "local") == "subjectaccessreviews."+authorizationv1.GroupName {
		response.Decode(&review)
	}
	asked := review.Spec.ResourceAttributes
	if asked == nil || review.Status.Allowed {
		return access{}, ""
	}
	rule := rbacv1.PolicyRule{
		Verbs: []string{asked.Verb}, APIGroups: []string{asked.Group}, Resources: []string{path.Join(asked.Resource, asked.Subresource)},
		ResourceNames: strings.Fields(asked.Name),
	}
	return access{user: review.Spec.User, namespace: asked.Namespace, rule: rule}, "not allowed"
}

// policy is the roles and bindings that there would be without the fault. Each one's lack is nil if it exists.
type policy struct {
	roles    map[object.ID]role
	bindings []binding
}

type role struct {
	rbacv1.ClusterRole
	lack *lack
}

type binding struct {
	rbacv1.RoleBinding
	namespace string
	lack      *lack
}

func (l *late) policyWith(lacks []lack) *policy {
	p := &policy{roles: map[object.ID]role{}}
	for _, resource := range []string{object.Roles, object.ClusterRoles, object.RoleBindings, object.ClusterRoleBindings} {
		for _, o := range l.World.Mirror.List(object.ID{Resource: resource}) {
			p.add(object.ID{Resource: resource, Namespace: o.GetNamespace(), Name: o.GetName()}, reader(o), nil)
		}
	}
	for i, known := range lacks {
		if known.read != nil {
			p.add(known.id, known.read, &lacks[i])
		}
	}
	return p
}

// add reads either kind of role, and either kind of binding, as one type, since their fields are the same.
func (p *policy) add(id object.ID, read func(into decodable), known *lack) {
	switch id.Resource {
	case object.Roles, object.ClusterRoles:
		added := role{lack: known}
		read(&added.ClusterRole)
		p.roles[id] = added
	case object.RoleBindings, object.ClusterRoleBindings:
		added := binding{namespace: id.Namespace, lack: known}
		read(&added.RoleBinding)
		p.bindings = append(p.bindings, added)
	}
}

// lackingFor returns a late role or binding by which the user would have had the access, or nil.
func (p *policy) lackingFor(refused access) *lack {
	wanted := []rbacv1.PolicyRule{refused.rule}
	for _, b := range p.bindings {
		if b.namespace != "" && b.namespace != refused.namespace || !b.binds(refused.user) {
			continue
		}
		id := object.ID{Resource: object.ClusterRoles, Name: b.RoleRef.Name}
		if b.RoleRef.Kind == "Role" {
			id = object.ID{Resource: object.Roles, Namespace: b.namespace, Name: b.RoleRef.Name}
		}
		bound := p.roles[id]
		for _, part := range p.withAggregated(id, map[object.ID]bool{}) {
			allows, _ := rbacvalidation.Covers(part.Rules, wanted)
			cause := cmp.Or(b.lack, bound.lack, part.lack)
			if allows && cause != nil {
				return cause
			}
		}
	}
	return nil
}

// withAggregated returns the role, and those whose rules it takes in.
func (p *policy) withAggregated(id object.ID, seen map[object.ID]bool) []role {
	seen[id] = true
	found := []role{p.roles[id]}
	aggregation := p.roles[id].AggregationRule
	if aggregation == nil {
		return found
	}
	for _, written := range aggregation.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		for otherID, other := range p.roles {
			if err == nil && otherID.Resource == object.ClusterRoles && !seen[otherID] && selector.Matches(labels.Set(other.Labels)) {
				found = append(found, p.withAggregated(otherID, seen)...)
			}
		}
	}
	return found
}

func (b binding) binds(user string) bool {
	groups := []string{"system:authenticated"}
	namespace, _, err := serviceaccount.SplitUsername(user)
	if err == nil {
		groups = append(groups, serviceaccount.MakeGroupNames(namespace)...)
	}
	return slices.ContainsFunc(b.Subjects, func(subject rbacv1.Subject) bool {
		switch subject.Kind {
		case rbacv1.ServiceAccountKind:
			return serviceaccount.MakeUsername(cmp.Or(subject.Namespace, b.namespace), subject.Name) == user
		case rbacv1.GroupKind:
			return slices.Contains(groups, subject.Name)
		}
		return subject.Name == user
	})
}

// ruleFor returns the narrowest rule that allows the request.
func ruleFor(r *proxy.Request) rbacv1.PolicyRule {
	rule := rbacv1.PolicyRule{Verbs: []string{r.Verb}}
	if r.Object.Resource == "" {
		rule.NonResourceURLs = []string{r.HTTP.URL.Path}
		return rule
	}
	plural, group, _ := strings.Cut(r.Object.Resource, ".")
	rule.APIGroups = []string{group}
	rule.Resources = []string{path.Join(plural, r.Subresource)}
	// The authorizer does not see the name in the body of a create.
	if r.Object.Name != "" && (r.Verb != "create" || r.Subresource != "") {
		rule.ResourceNames = []string{r.Object.Name}
	}
	return rule
}
