package fault

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/object"
	"github.com/tardy/tardy/harness/internal/proxy"
)

// unservedCRD keeps a CRD from being Established, by an admission rule that refuses the server's updates of its status.
type unservedCRD struct {
	*fault
	crd  object.ID
	rule string
}

func newUnservedCRD(f *fault, name string) (effect, error) {
	u := &unservedCRD{fault: f, crd: object.CRDs.ID("", name), rule: fmt.Sprint("tardy-unserved-", f.number)}
	f.subjects = f.subjectsOf(u.crd)
	f.Applier.AddWithholder(u)
	if f.spec.From != nil {
		return u, nil
	}
	f.on.Store(true)
	return u, u.addRule(f.World.Context())
}

func (u *unservedCRD) keeping() bool {
	return u.on.Load() && !isClosed(u.over) && !object.Is(u.World.Mirror.Get(u.crd), "Established")
}

// Withholds implements apply.Withholder: the CRD's objects cannot exist yet.
func (u *unservedCRD) Withholds(id object.ID, _ map[string]string) bool {
	return id.Resource == u.crd.Name && u.keeping()
}

// Withheld implements apply.Withholder. Nobody can be watching a resource that is not served.
func (u *unservedCRD) Withheld() {}

func (u *unservedCRD) barrier(ctx context.Context) error {
	return u.World.Client.Barrier(ctx, map[string]bool{object.ValidatingWebhooks.Kind: true})
}

func (u *unservedCRD) addRule(ctx context.Context) error {
	_, err := u.World.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(ctx, &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: u.rule},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: u.rule + ".tardy.invalid", ClientConfig: cluster.DeadWebhook(),
			SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
			MatchConditions: []admissionv1.MatchCondition{{Name: "crd", Expression: fmt.Sprintf("request.name == %q", u.crd.Name)}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Update},
				Rule:       admissionv1.Rule{APIGroups: []string{object.CRDs.Group}, APIVersions: []string{"*"}, Resources: []string{object.CRDs.Plural + "/status"}},
			}},
		}},
	}, metav1.CreateOptions{})
	return errors.Join(err, u.barrier(ctx))
}

func (u *unservedCRD) begin(ctx context.Context) (message string, err error) {
	if u.spec.From != nil {
		err = errors.Join(u.addRule(ctx), u.World.Sync(ctx))
	}
	if object.Is(u.World.Mirror.Get(u.crd), "Established") {
		u.World.Trace.Notef("%s cannot be unserved, for it was Established before the fault began", u.crd)
	}
	return u.crd.Name + " is not served yet", err
}

func (u *unservedCRD) end(ctx context.Context) (string, error) {
	client := u.World.Client
	err := cluster.IgnoreMissing(client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Delete(ctx, u.rule, metav1.DeleteOptions{}))
	if err = errors.Join(err, u.barrier(ctx), u.World.Sync(ctx)); err != nil {
		return "", err
	}
	if u.World.Mirror.Get(u.crd) == nil {
		return u.crd.Name + " is no longer kept from being served", u.Applier.Flush(ctx)
	}
	if err := errors.Join(client.Nudge(ctx, object.CRDs, u.crd.Name), client.AwaitCRD(ctx, u.crd.Name)); err != nil {
		return "", err
	}
	return u.crd.Name + " is served", u.Applier.Flush(ctx)
}

func (u *unservedCRD) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	keeping := u.keeping()
	if keeping {
		// The program may have created the CRD a moment ago.
		if err := u.World.Sync(r.Context()); err != nil {
			return nil, err
		}
		keeping = u.World.Mirror.Get(u.crd) != nil
	}
	response, err := next(r)
	if !keeping || err != nil {
		return response, err
	}
	_, group, _ := strings.Cut(u.crd.Name, ".")
	// By now the catalog knows the kind, even of a CRD that a program installed.
	m := miss{subjects: u.subjectsOf(u.crd)}
	switch {
	case r.Object.Resource == u.crd.Name && response.Code() == http.StatusNotFound:
		m.outcome, m.byName = "404", true
	case isDiscovery(r, group):
		m.outcome = "without " + u.crd.Name
	case r.Object == u.crd && r.Verb == "get", r.Lists() && r.Selects(u.crd, nil):
		m.outcome = "not Established"
	default:
		return response, nil
	}
	u.missed(r, m)
	return response, nil
}
