package fault

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// denial is an admission rule that keeps a write away whoever makes it, for those who are not behind the proxy.
type denial struct {
	world       *world.World
	name        string
	operation   admissionv1.OperationType
	subresource string
	target      target
}

func (d denial) barrier(ctx context.Context) error {
	return d.world.Client.Barrier(ctx, map[string]bool{object.ValidatingWebhooks.Kind: true})
}

func (d denial) add(ctx context.Context) error {
	id := d.target.id
	plural, group, _ := strings.Cut(id.Resource, ".")
	hook := admissionv1.ValidatingWebhook{
		Name: d.name + ".tardy.invalid", ClientConfig: cluster.DeadWebhook(),
		SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{d.operation},
			Rule:       admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"*"}, Resources: []string{path.Join(plural, d.subresource)}},
		}},
	}
	if id.Name != "" {
		hook.MatchConditions = []admissionv1.MatchCondition{{Name: "name", Expression: fmt.Sprintf("has(request.name) && request.name == %q", id.Name)}}
	}
	if id.Namespace != "" {
		hook.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: id.Namespace}}
	}
	var err error
	if d.target.selector != nil {
		// A label selector object has no form for "!=" but "notin".
		hook.ObjectSelector, err = metav1.ParseToLabelSelector(notEqual.ReplaceAllString(d.target.selector.String(), " notin ($1)"))
		if err != nil {
			return err
		}
	}
	_, err = d.world.Client.Admission.ValidatingWebhookConfigurations().Create(ctx, &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: d.name}, Webhooks: []admissionv1.ValidatingWebhook{hook},
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("adding the admission rule %s: %w", d.name, err)
	}
	return d.barrier(ctx)
}

var notEqual = regexp.MustCompile(`!=([^,]*)`)

func (d denial) remove(ctx context.Context) error {
	err := d.world.Client.Admission.ValidatingWebhookConfigurations().Delete(ctx, d.name, metav1.DeleteOptions{})
	if cluster.IgnoreMissing(err) != nil {
		return fmt.Errorf("removing the admission rule %s: %w", d.name, err)
	}
	return d.barrier(ctx)
}
