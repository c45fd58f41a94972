package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
)

// write stores the object, and its status if that is part of the state that the trial starts from.
func (a *Applier) write(ctx context.Context, r object.Resource, o *object.Object, inSetup bool) error {
	status := object.Part(o, "status")
	if !inSetup || status == nil || len(status.Object) == 0 {
		return a.writeObject(ctx, r, o)
	}
	switch {
	case a.World.Mirror.Get(object.CRDs.ID("", r.Key())) != nil || !isBuiltIn(r):
		return a.writeWithStatus(ctx, r, o, status.Object)
	case r.Key() == object.Pods.Key() && slices.Contains([]string{"Succeeded", "Failed"}, object.Text(status, "phase")):
		return a.writeWithStatus(ctx, r, o, map[string]any{"phase": status.Object["phase"]})
	case r.Key() == "jobs.batch" && (object.Is(o, "Complete") || object.Is(o, "Failed")):
		return a.writeFinishedJob(ctx, r, o, status.Object)
	}
	return a.writeObject(ctx, r, o) // the cluster's own controllers work the status out
}

func isBuiltIn(r object.Resource) bool {
	return slices.ContainsFunc(object.Builtin(), func(known object.Resource) bool { return known.Group == r.Group })
}

func (a *Applier) writeObject(ctx context.Context, r object.Resource, o *object.Object) error {
	_, err := a.World.Client.Apply(ctx, r, o)
	// Server-side apply refuses a list with a repeated key, such as a variable that is set twice. kubectl's create does not.
	if err != nil && strings.Contains(err.Error(), "duplicate entries for key") && a.World.Mirror.Get(r.ID(o.GetNamespace(), o.GetName())) == nil {
		r.Version = o.GroupVersionKind().Version
		_, err = a.World.Client.For(r, o.GetNamespace()).Create(ctx, o, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	}
	return err
}

func (a *Applier) writeWithStatus(ctx context.Context, r object.Resource, o *object.Object, status map[string]any) error {
	err := a.writeObject(ctx, r, o)
	if err != nil {
		return err
	}
	r.Version = o.GroupVersionKind().Version
	err = a.World.Client.Merge(ctx, r, r.ID(o.GetNamespace(), o.GetName()), map[string]any{"status": status}, "status")
	// A resource without a status subresource has stored the status with the rest.
	if cluster.IgnoreMissing(err) != nil {
		return fmt.Errorf("its status: %w", err)
	}
	return nil
}

// writeFinishedJob keeps the Job suspended until it has its status, or its controller would run it again.
func (a *Applier) writeFinishedJob(ctx context.Context, r object.Resource, job *object.Object, status map[string]any) error {
	suspended := job.DeepCopy()
	err := unstructured.SetNestedField(suspended.Object, true, "spec", "suspend")
	if err != nil {
		return a.writeObject(ctx, r, job) // the server says what is wrong with its spec
	}
	err = a.writeWithStatus(ctx, r, suspended, status)
	if apierrors.IsInvalid(err) && a.World.Client.Has(ctx, r, job) {
		a.World.Trace.Notef("the Job %s had finished, and runs again, because the server refuses %v", job.GetName(), err)
	} else if err != nil {
		return err
	}
	return a.writeObject(ctx, r, job)
}
