package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kruntime "k8s.io/apimachinery/pkg/runtime"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
)

// MutatingPolicyBinding is the kind that puts a MutatingAdmissionPolicy into force.
const MutatingPolicyBinding = "MutatingAdmissionPolicyBinding"

var dryRun = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}

// Barrier returns once authorization and admission have seen every change so far to the API groups of the kinds.
// They sit behind informers, each of which keeps its order: when a sentinel written now has taken effect, so has all
// that came before it.
func (c *Client) Barrier(ctx context.Context, kinds map[string]bool) error {
	sentinel := metav1.ObjectMeta{Name: "tardy-" + strings.ToLower(rand.Text())}
	sentinel.Labels = map[string]string{object.SentinelLabel: sentinel.Name}
	if kinds["Role"] || kinds["RoleBinding"] || kinds["ClusterRole"] || kinds["ClusterRoleBinding"] {
		err := c.authorizationBarrier(ctx, sentinel)
		if err != nil {
			return fmt.Errorf("waiting for RBAC to take effect: %w", err)
		}
	}
	for _, kind := range []string{object.MutatingWebhooks.Kind, object.ValidatingWebhooks.Kind, "ValidatingAdmissionPolicyBinding", MutatingPolicyBinding} {
		if kinds[kind] {
			err := c.admissionBarrier(ctx, kind, sentinel)
			isBeta := kind == MutatingPolicyBinding && apierrors.IsNotFound(err) // the sentinel's version came with 1.36
			if err != nil && !isBeta {
				return fmt.Errorf("waiting for each %s to take effect: %w", kind, err)
			}
		}
	}
	return nil
}

// AwaitWebhookUpdates returns once admission uses the named webhook configurations as they were updated. A barrier is not
// enough: the server caches each by its name, and a request that meets the update can put the old one back until the next update.
// So each is updated once more, in an annotation only, which leaves the right webhooks whichever version is cached.
func (c *Client) AwaitWebhookUpdates(ctx context.Context, resource object.Resource, names []string) error {
	kinds := map[string]bool{resource.Kind: len(names) > 0}
	err := c.Barrier(ctx, kinds)
	for _, name := range names {
		err = errors.Join(err, c.Nudge(ctx, resource, name))
	}
	if err != nil {
		return err
	}
	return c.Barrier(ctx, kinds)
}

// sentinelOf is an object that is written only to see when it takes effect.
type sentinelOf struct {
	resource object.Resource
	content  kruntime.Object
}

// withSentinels creates the objects, waits for their effect, and deletes them again.
func (c *Client) withSentinels(ctx context.Context, sentinels []sentinelOf, await func() error) error {
	if len(sentinels) == 0 {
		return await()
	}
	o, err := sentinels[0].resource.From(sentinels[0].content)
	if err != nil {
		return err
	}
	client := c.For(sentinels[0].resource, o.GetNamespace())
	_, err = client.Create(ctx, o, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("creating a %s: %w", o.GetKind(), err)
	}
	awaitErr := c.withSentinels(ctx, sentinels[1:], await)
	deleteErr := client.Delete(ctx, o.GetName(), metav1.DeleteOptions{})
	return errors.Join(awaitErr, deleteErr)
}

func rbacResource(kind string, namespaced bool) object.Resource {
	return object.Resource{Group: rbacv1.GroupName, Version: "v1", Kind: kind, Plural: strings.ToLower(kind) + "s", Namespaced: namespaced}
}

func (c *Client) authorizationBarrier(ctx context.Context, sentinel metav1.ObjectMeta) error {
	name := sentinel.Name
	namespaced := metav1.ObjectMeta{Name: name, Namespace: SystemNamespace, Labels: sentinel.Labels}
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}}
	rule := func(verb string) []rbacv1.PolicyRule {
		return []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{name}, Verbs: []string{verb}}}
	}
	sentinels := []sentinelOf{
		{rbacResource("ClusterRole", false), &rbacv1.ClusterRole{ObjectMeta: sentinel, Rules: rule("list")}},
		{rbacResource("Role", true), &rbacv1.Role{ObjectMeta: namespaced, Rules: rule("get")}},
		{rbacResource("ClusterRoleBinding", false), &rbacv1.ClusterRoleBinding{ObjectMeta: sentinel, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name}}},
		{rbacResource("RoleBinding", true), &rbacv1.RoleBinding{ObjectMeta: namespaced, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name}}},
	}
	return c.withSentinels(ctx, sentinels, func() error {
		err := c.awaitAllowed(ctx, name, "list")
		if err != nil {
			return err
		}
		return c.awaitAllowed(ctx, name, "get")
	})
}

func (c *Client) awaitAllowed(ctx context.Context, name, verb string) error {
	asked := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: name, ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: SystemNamespace, Verb: verb, Resource: name},
	}}
	return poll.Until(ctx, func() error {
		review, err := c.Authorization.SubjectAccessReviews().Create(ctx, asked, metav1.CreateOptions{})
		if err == nil && !review.Status.Allowed {
			return errors.New("a new binding is not in effect")
		}
		return err
	})
}

// DeadWebhook is the address of a webhook that can never be reached, so that whatever it matches is refused.
func DeadWebhook() admissionv1.WebhookClientConfig {
	return admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: SystemNamespace, Name: "none"}}
}

// admissionBarrier's sentinel refuses a PodTemplate of its own: a type that hardly any other webhook or policy matches.
func (c *Client) admissionBarrier(ctx context.Context, kind string, sentinel metav1.ObjectMeta) error {
	name := sentinel.Name
	selector := &metav1.LabelSelector{MatchLabels: sentinel.Labels}
	rules := []admissionv1.RuleWithOperations{{
		Operations: []admissionv1.OperationType{admissionv1.Create},
		Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"podtemplates"}},
	}}
	hook := name + ".tardy.invalid"
	none := new(admissionv1.SideEffectClassNone)
	versions := []string{"v1"}
	// Webhooks are called in the order of their configurations' names, and the first failure is the one reported.
	sentinel.Name = "0-" + name
	policy := func(kind, plural string) object.Resource {
		return object.Resource{Group: admissionv1.GroupName, Version: "v1", Kind: kind, Plural: plural}
	}
	matches := &admissionv1.MatchResources{ObjectSelector: selector, ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: rules[0]}}}
	var sentinels []sentinelOf
	switch kind {
	case object.MutatingWebhooks.Kind:
		sentinels = []sentinelOf{{object.MutatingWebhooks, &admissionv1.MutatingWebhookConfiguration{
			ObjectMeta: sentinel, Webhooks: []admissionv1.MutatingWebhook{{
				Name: hook, ClientConfig: DeadWebhook(), Rules: rules, ObjectSelector: selector, SideEffects: none, AdmissionReviewVersions: versions,
			}},
		}}}
	case object.ValidatingWebhooks.Kind:
		sentinels = []sentinelOf{{object.ValidatingWebhooks, &admissionv1.ValidatingWebhookConfiguration{
			ObjectMeta: sentinel, Webhooks: []admissionv1.ValidatingWebhook{{
				Name: hook, ClientConfig: DeadWebhook(), Rules: rules, ObjectSelector: selector, SideEffects: none, AdmissionReviewVersions: versions,
			}},
		}}}
	case MutatingPolicyBinding:
		impossible := admissionv1.Mutation{PatchType: admissionv1.PatchTypeJSONPatch, JSONPatch: &admissionv1.JSONPatch{Expression: `[JSONPatch{op: "remove", path: "/none/none"}]`}}
		sentinels = []sentinelOf{
			{policy("MutatingAdmissionPolicy", "mutatingadmissionpolicies"), &admissionv1.MutatingAdmissionPolicy{
				ObjectMeta: sentinel,
				Spec:       admissionv1.MutatingAdmissionPolicySpec{MatchConstraints: matches, Mutations: []admissionv1.Mutation{impossible}, ReinvocationPolicy: admissionv1.NeverReinvocationPolicy},
			}},
			{policy(kind, "mutatingadmissionpolicybindings"), &admissionv1.MutatingAdmissionPolicyBinding{
				ObjectMeta: sentinel, Spec: admissionv1.MutatingAdmissionPolicyBindingSpec{PolicyName: sentinel.Name},
			}},
		}
	default:
		sentinels = []sentinelOf{
			{policy("ValidatingAdmissionPolicy", "validatingadmissionpolicies"), &admissionv1.ValidatingAdmissionPolicy{
				ObjectMeta: sentinel,
				Spec:       admissionv1.ValidatingAdmissionPolicySpec{MatchConstraints: matches, Validations: []admissionv1.Validation{{Expression: "false"}}},
			}},
			{policy(kind, "validatingadmissionpolicybindings"), &admissionv1.ValidatingAdmissionPolicyBinding{
				ObjectMeta: sentinel,
				Spec:       admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: sentinel.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny}},
			}},
		}
	}
	return c.withSentinels(ctx, sentinels, func() error { return c.awaitRefusal(ctx, sentinel) })
}

// awaitRefusal accepts any refusal. Someone else's shows that a rule which matches everything is in effect, and then
// the sentinel may never be reached.
func (c *Client) awaitRefusal(ctx context.Context, sentinel metav1.ObjectMeta) error {
	probe := &corev1.PodTemplate{ObjectMeta: sentinel}
	probe.Template.Spec.Containers = []corev1.Container{{Name: "none", Image: "none"}}
	return poll.Until(ctx, func() error {
		_, err := c.Core.PodTemplates(SystemNamespace).Create(ctx, probe, dryRun)
		if apierrors.IsInternalError(err) || apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) {
			return nil
		}
		return errors.Join(errors.New("a new rule is not in effect"), err)
	})
}

// AwaitNamespace returns once admission lets objects into the namespace, or if it should not exist, refuses them for that.
func (c *Client) AwaitNamespace(ctx context.Context, name string, exists bool) error {
	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "tardy-"}}
	return poll.Until(ctx, func() error {
		_, err := c.Core.ConfigMaps(name).Create(ctx, probe, dryRun)
		if exists && err == nil || !exists && apierrors.IsNotFound(err) {
			return nil
		}
		return errors.Join(fmt.Errorf("admission has not caught up with the namespace %s", name), err)
	})
}
