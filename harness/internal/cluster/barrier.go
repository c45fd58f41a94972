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

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
)

var dryRun = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}

// Barrier returns once authorization and admission have seen every change so far to the API groups of the kinds.
// They sit behind informers, each of which keeps its order: when a sentinel written now has taken effect, so has all
// that came before it.
func (c *Client) Barrier(ctx context.Context, kinds map[string]bool) error {
	sentinel := metav1.ObjectMeta{Name: "tardy-" + strings.ToLower(rand.Text())}
	if kinds["Role"] || kinds["RoleBinding"] || kinds["ClusterRole"] || kinds["ClusterRoleBinding"] {
		if err := c.authorizationBarrier(ctx, sentinel); err != nil {
			return fmt.Errorf("waiting for RBAC to take effect: %w", err)
		}
	}
	for _, kind := range []string{object.MutatingWebhooks.Kind, object.ValidatingWebhooks.Kind, "ValidatingAdmissionPolicyBinding"} {
		if kinds[kind] {
			if err := c.admissionBarrier(ctx, kind, sentinel); err != nil {
				return fmt.Errorf("waiting for each %s to take effect: %w", kind, err)
			}
		}
	}
	return nil
}

func created[T metav1.Object](_ T, err error) error { return err }

func (c *Client) authorizationBarrier(ctx context.Context, sentinel metav1.ObjectMeta) error {
	rbac, name, create, remove := c.RBAC, sentinel.Name, metav1.CreateOptions{}, metav1.DeleteOptions{}
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}}
	rule := func(verb string) []rbacv1.PolicyRule {
		return []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{name}, Verbs: []string{verb}}}
	}
	err := errors.Join(
		created(rbac.ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: sentinel, Rules: rule("list")}, create)),
		created(rbac.Roles(SystemNamespace).Create(ctx, &rbacv1.Role{ObjectMeta: sentinel, Rules: rule("get")}, create)),
		created(rbac.ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: sentinel, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name},
		}, create)),
		created(rbac.RoleBindings(SystemNamespace).Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: sentinel, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name},
		}, create)),
	)
	for _, verb := range []string{"list", "get"} {
		if err != nil {
			break
		}
		err = poll.Until(ctx, func() error {
			review, err := c.Authorization.SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
				Spec: authorizationv1.SubjectAccessReviewSpec{
					User: name, ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: SystemNamespace, Verb: verb, Resource: name},
				},
			}, create)
			if err == nil && !review.Status.Allowed {
				err = errors.New("a new binding is not in effect")
			}
			return err
		})
	}
	return errors.Join(err,
		rbac.ClusterRoleBindings().Delete(ctx, name, remove), rbac.RoleBindings(SystemNamespace).Delete(ctx, name, remove),
		rbac.ClusterRoles().Delete(ctx, name, remove), rbac.Roles(SystemNamespace).Delete(ctx, name, remove))
}

// DeadWebhook is the address of a webhook that can never be reached, so that whatever it matches is refused.
func DeadWebhook() admissionv1.WebhookClientConfig {
	return admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: SystemNamespace, Name: "none"}}
}

// admissionBarrier's sentinel refuses a PodTemplate of its own: a type that hardly any other webhook or policy matches.
func (c *Client) admissionBarrier(ctx context.Context, kind string, sentinel metav1.ObjectMeta) error {
	api, name, create, remove := c.Admission, sentinel.Name, metav1.CreateOptions{}, metav1.DeleteOptions{}
	sentinel.Labels = map[string]string{name: ""}
	selector := &metav1.LabelSelector{MatchLabels: sentinel.Labels}
	rules := []admissionv1.RuleWithOperations{{
		Operations: []admissionv1.OperationType{admissionv1.Create},
		Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"podtemplates"}},
	}}
	hook, none, versions := name+".tardy.invalid", new(admissionv1.SideEffectClassNone), []string{"v1"}
	// Webhooks are called in the order of their configurations' names, and the first failure is the one reported.
	sentinel.Name = "0-" + name
	switch kind {
	case object.MutatingWebhooks.Kind:
		err := created(api.MutatingWebhookConfigurations().Create(ctx, &admissionv1.MutatingWebhookConfiguration{
			ObjectMeta: sentinel, Webhooks: []admissionv1.MutatingWebhook{{
				Name: hook, ClientConfig: DeadWebhook(), Rules: rules, ObjectSelector: selector, SideEffects: none, AdmissionReviewVersions: versions,
			}},
		}, create))
		return errors.Join(c.awaitRefusal(ctx, sentinel, err), api.MutatingWebhookConfigurations().Delete(ctx, sentinel.Name, remove))
	case object.ValidatingWebhooks.Kind:
		err := created(api.ValidatingWebhookConfigurations().Create(ctx, &admissionv1.ValidatingWebhookConfiguration{
			ObjectMeta: sentinel, Webhooks: []admissionv1.ValidatingWebhook{{
				Name: hook, ClientConfig: DeadWebhook(), Rules: rules, ObjectSelector: selector, SideEffects: none, AdmissionReviewVersions: versions,
			}},
		}, create))
		return errors.Join(c.awaitRefusal(ctx, sentinel, err), api.ValidatingWebhookConfigurations().Delete(ctx, sentinel.Name, remove))
	}
	err := errors.Join(
		created(api.ValidatingAdmissionPolicies().Create(ctx, &admissionv1.ValidatingAdmissionPolicy{
			ObjectMeta: sentinel, Spec: admissionv1.ValidatingAdmissionPolicySpec{
				MatchConstraints: &admissionv1.MatchResources{
					ObjectSelector: selector, ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: rules[0]}},
				},
				Validations: []admissionv1.Validation{{Expression: "false"}},
			},
		}, create)),
		created(api.ValidatingAdmissionPolicyBindings().Create(ctx, &admissionv1.ValidatingAdmissionPolicyBinding{
			ObjectMeta: sentinel, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
				PolicyName: sentinel.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
			},
		}, create)))
	return errors.Join(c.awaitRefusal(ctx, sentinel, err),
		api.ValidatingAdmissionPolicyBindings().Delete(ctx, sentinel.Name, remove), api.ValidatingAdmissionPolicies().Delete(ctx, sentinel.Name, remove))
}

// awaitRefusal accepts any refusal. Someone else's shows that a rule which matches everything is in effect, and then
// the sentinel may never be reached.
func (c *Client) awaitRefusal(ctx context.Context, sentinel metav1.ObjectMeta, createErr error) error {
	if createErr != nil {
		return createErr
	}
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
