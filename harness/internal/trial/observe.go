package trial

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/check"
	"github.com/tardy/tardy/harness/scenario"
)

// observeCluster records each change, without the object's contents, and what conditions and Events say.
func (t *trial) observeCluster() {
	t.Mirror.Listen(nil, func(update object.Update) {
		if update.Old == nil {
			t.Trace.Secrets.Exempt(update.ID.String(), update.ID.Resource)
		}
		if update.ID.Resource == object.Secrets.Key() {
			t.Trace.Secrets.Add(object.SecretValues(update.New)...)
		}
		t.Record(changeOf(update))
		if update.New != nil && !object.IsRoutine(update.ID.Resource) {
			t.names.Assigned(update.ID, update.New)
		}
		conditions := object.Conditions(update.New)
		if !slices.Equal(conditions, object.Conditions(update.Old)) {
			t.Record(trace.Event{Type: trace.Conditions, Revision: update.Revision, Object: update.ID, Conditions: conditions})
		}
		if update.ID.Resource == object.Events.Key() && update.New != nil {
			t.Record(trace.Event{
				Type: trace.KubeEvent, Program: t.describedBy(update.New), Revision: update.Revision, Object: update.ID, Failed: object.Text(update.New, "type") == "Warning",
				Message: object.Text(update.New, "reason") + ": " + cmp.Or(object.Text(update.New, "message"), object.Text(update.New, "note")),
			})
		}
	})
}

// usualLease is client-go's, and stands in for the length of a Lease that states none.
const usualLease = 15 * time.Second

func changeOf(update object.Update) trace.Event {
	event := trace.Event{Type: trace.Change, Revision: update.Revision, Object: update.ID, Verb: "update"}
	if update.New == nil {
		event.Verb = "delete"
		return event
	}
	if update.Old == nil {
		event.Verb = "create"
		event.Labels = update.New.GetLabels()
		event.GenerateName = update.New.GetGenerateName()
	}
	event.Heartbeat = !object.IsRoutine(update.ID.Resource) && endstate.IsHeartbeat(update)
	event.Filled = filledBy(update)
	event.Certificate = update.ID.Resource == object.Secrets.Key() && object.PointerTo("data", corev1.TLSCertKey).IsIn(update.New)
	if update.ID.Resource == object.Leases.Key() {
		seconds, _, _ := unstructured.NestedInt64(update.New.Object, "spec", "leaseDurationSeconds")
		event.Lease = cmp.Or(time.Duration(seconds)*time.Second, usualLease)
		event.Holder = object.Text(update.New, "spec", "holderIdentity")
	}
	return event
}

func filledBy(update object.Update) []object.Pointer {
	fields := append(object.LooseKeys(update.New), "/status")
	for _, reference := range manifest.References(update.New) {
		fields = append(fields, reference.Bundle)
	}
	return slices.DeleteFunc(fields, func(field object.Pointer) bool { return field.IsIn(update.Old) || !field.IsIn(update.New) })
}

// learnSecrets adds what the cluster has, before anything is recorded, to what the plan knows of secrets and public names.
func (t *trial) learnSecrets() {
	secrets := t.Trace.Secrets
	for _, secret := range t.Mirror.List(object.Secrets.ID("", "")) {
		secrets.Add(object.SecretValues(secret)...)
	}
	for _, namespace := range t.Mirror.List(object.Namespaces.ID("", "")) {
		secrets.Exempt(namespace.GetName())
	}
}

// followChecks records each change of the checks that are judged, from the end of the setup on.
func (t *trial) followChecks(ctx context.Context) error {
	err := t.Sync(ctx)
	t.judged = map[string]*check.Check{}
	t.Plan.EachJudgedCheck(func(path string, spec *scenario.Check) {
		followed, problem := t.checks.Follow(*spec, func(state check.State) {
			t.Record(trace.Event{Type: trace.Check, Check: path, Revision: state.Revision, Failed: !state.Holds(), Message: state.Found})
		})
		t.judged[path] = followed
		err = errors.Join(err, problem)
	})
	t.comparison.follow()
	return err
}

// refreshChecks brings the trace's checks up to this moment.
func (t *trial) refreshChecks(ctx context.Context) error {
	for _, c := range t.judged {
		c.Refresh()
	}
	return t.Sync(ctx)
}
