package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
)

// Token returns a token of the ServiceAccount that is not the old one, once the server accepts it. It is for some audiences,
// or else the server's own, and for as long as a pod exists, unless that is nil.
func (c *Client) Token(ctx context.Context, old string, account object.ID, audiences []string, pod *corev1.Pod) (string, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: audiences, ExpirationSeconds: new(int64(24 * 60 * 60))}}
	if pod != nil {
		request.Spec.BoundObjectRef = &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: object.Pods.Kind, Name: pod.Name, UID: pod.UID}
	}
	var minted *authenticationv1.TokenRequest
	var err error
	waitErr := poll.Patiently(ctx, func() error {
		minted, err = c.Core.ServiceAccounts(account.Namespace).CreateToken(ctx, account.Name, request, metav1.CreateOptions{})
		if err == nil && minted.Status.Token == old { // before Kubernetes 1.30, those of one second are the same
			return errors.New("the server has given the same token again")
		}
		return nil
	})
	err = cmp.Or(waitErr, err)
	if err != nil {
		return "", fmt.Errorf("getting a token for %s: %w", account, err)
	}
	// The authenticator's cache may still hold an earlier trial's account of the same name.
	return minted.Status.Token, poll.Until(ctx, func() error {
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: minted.Status.Token, Audiences: audiences}}
		review, err := c.Authentication.TokenReviews().Create(ctx, review, metav1.CreateOptions{})
		if err == nil && !review.Status.Authenticated {
			err = errors.New(review.Status.Error)
		}
		return err
	})
}

// AggregateRoles fills in the aggregated ClusterRoles as their controller would, so that no program races it.
func (c *Client) AggregateRoles(ctx context.Context) error {
	list, err := c.RBAC.ClusterRoles().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	changed := map[int]bool{}
	// Roles aggregate roles that aggregate, and no chain is longer than the list.
	for round, again := 0, true; again && round < len(list.Items); round++ {
		again = false
		for i, role := range list.Items {
			rules := aggregatedRules(role, list.Items)
			if role.AggregationRule != nil && !reflect.DeepEqual(rules, role.Rules) {
				list.Items[i].Rules = rules
				changed[i] = true
				again = true
			}
		}
	}
	for i := range changed {
		list.Items[i].ResourceVersion = ""
		_, err = c.RBAC.ClusterRoles().Update(ctx, &list.Items[i], metav1.UpdateOptions{})
		if err != nil {
			return fmt.Errorf("aggregating the ClusterRole %s: %w", list.Items[i].Name, err)
		}
	}
	return nil
}

func aggregatedRules(role rbacv1.ClusterRole, all []rbacv1.ClusterRole) (rules []rbacv1.PolicyRule) {
	if role.AggregationRule == nil {
		return nil
	}
	for _, written := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		for _, other := range all {
			if err != nil || other.Name == role.Name || !selector.Matches(labels.Set(other.Labels)) {
				continue
			}
			for _, rule := range other.Rules {
				if !slices.ContainsFunc(rules, func(have rbacv1.PolicyRule) bool { return reflect.DeepEqual(have, rule) }) {
					rules = append(rules, rule)
				}
			}
		}
	}
	return rules
}

// AddSystemNamespace creates the namespace of the programs' identities, and makes its accounts cluster admins.
func (c *Client) AddSystemNamespace(ctx context.Context) error {
	meta := metav1.ObjectMeta{Name: SystemNamespace}
	_, err := c.Core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: meta}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	_, err = c.RBAC.ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: meta,
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: "system:serviceaccounts:" + SystemNamespace}},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("making the accounts of %s cluster admins: %w", SystemNamespace, err)
	}
	return nil
}
