// Package apply makes the harness's own changes to the cluster, and keeps back the objects that faults make late.
package apply

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Withholder is a fault that can keep objects from being created.
type Withholder interface {
	// Withholds reports whether the object must not be created now.
	Withholds(id object.ID, labels map[string]string) bool
	// Withheld tells it that an object has been put off, by it or by another.
	Withheld()
}

// Applier applies objects, now or when no fault withholds them any more.
type Applier struct {
	World *world.World
	// AfterApply is called when objects have been applied.
	AfterApply func(context.Context) error
	// OnRefusal gets the message of each write that fails.
	OnRefusal func(message string)
	// FailedCalls counts the calls of webhooks that have not got through.
	FailedCalls func() int64

	withholders []Withholder
	// unanswered is the trace's last Unanswered event, from the first write on.
	unanswered atomic.Pointer[trace.Event]
	listening  sync.Once
	flushing   sync.Mutex
	// writing keeps Complete from coming between the trimming of an object and its write.
	writing  sync.RWMutex
	trimming sync.Mutex
	partial  []partialWrite

	mutex  sync.Mutex
	putOff map[object.ID]*PutOff
	// turns counts the objects that have been put off so far.
	turns int
	// unlinked holds the objects that are still to be given their owners.
	unlinked []link
}

// AddWithholder must be called before the first Apply.
func (a *Applier) AddWithholder(w Withholder) { a.withholders = append(a.withholders, w) }

const lastRank = 3

// rank orders objects so that each finds what it needs, and so that no rule refuses the others before its backend runs.
func rank(item manifest.Item) int {
	switch item.GetKind() {
	case object.Namespaces.Kind, object.CRDs.Kind:
		return 0
	case object.ServiceAccounts.Kind, "PriorityClass", "RuntimeClass", "LimitRange":
		return 1
	case object.APIServices.Kind, object.ValidatingWebhooks.Kind, object.MutatingWebhooks.Kind, "ResourceQuota",
		"ValidatingAdmissionPolicyBinding", cluster.MutatingPolicyBinding:
		return lastRank
	}
	return 2
}

// Restricts reports whether an object of the kind may make the server refuse others.
func Restricts(item manifest.Item) bool { return rank(item) == lastRank }

// Send stores an object in a way of its own. It may be called late, and again for an object that was kept incomplete.
type Send func(context.Context, *object.Object) error

// Write stores one object with send, now or when no fault withholds it any more. It leaves Settle to the caller.
func (a *Applier) Write(ctx context.Context, item manifest.Item, send Send) error {
	if len(a.putOffWithheld([]manifest.Item{item}, send)) == 0 {
		return nil
	}
	return a.applyOne(ctx, item, send)
}

// Apply applies the items. With patient set it keeps trying, until ctx ends, those that the server may yet accept,
// and it keeps their order, since programs may be watching.
func (a *Applier) Apply(ctx context.Context, items []manifest.Item, patient bool) error {
	err := a.World.Sync(ctx)
	if err != nil {
		return err
	}
	kinds := map[string]bool{}
	for batch := range batches(a.arrange(items), !patient) {
		due := a.putOffWithheld(batch, nil)
		if len(due) > 0 {
			kinds[due[0].GetKind()] = true
		}
		err = sideBySide(due, func(item manifest.Item) error {
			return Persist(ctx, patient, func() error { return a.applyOne(ctx, item, nil) })
		})
		if err != nil {
			return err
		}
	}
	return a.Settle(ctx, kinds)
}

// Settle returns once the server, the mirror and the router have caught up with writes of objects of these kinds.
func (a *Applier) Settle(ctx context.Context, kinds map[string]bool) error {
	if len(kinds) == 0 {
		return nil
	}
	if kinds["ClusterRole"] && a.World.Plan.Can(capability.Exclusive) {
		err := a.World.Client.AggregateRoles(ctx)
		if err != nil {
			return err
		}
	}
	err := a.World.Client.Barrier(ctx, kinds)
	if err != nil {
		return err
	}
	err = a.linkOwners(ctx)
	if err != nil {
		return err
	}
	err = a.World.Sync(ctx)
	if err != nil {
		return err
	}
	return a.AfterApply(ctx)
}

var errUnknownKind = errors.New("the cluster has no such kind; is its CRD in the setup?")

func (a *Applier) applyOne(ctx context.Context, item manifest.Item, send Send) error {
	r, known := a.World.Mirror.Catalog.ByKind(item.GroupVersionKind().GroupKind())
	if !known {
		return &Refusal{item, errUnknownKind}
	}
	if !r.Namespaced {
		item.SetNamespace("")
	}
	if send == nil {
		send = func(ctx context.Context, o *object.Object) error { return a.write(ctx, r, o, item.InSetup) }
	}
	defer a.World.Meter.Work()()
	err := a.writeAllowed(ctx, manifest.Identify(a.World.Mirror.Catalog, item), item.Object, send)
	if err == nil && r.Key() == object.CRDs.Key() && !a.withholds(object.ID{Resource: item.GetName()}, nil) {
		err = a.World.Client.AwaitCRD(ctx, item.GetName())
	}
	if cluster.IsRefusal(err) || errors.Is(err, cluster.ErrNamesRefused) {
		return &Refusal{item, err}
	}
	return err
}

// Persist tries once, or if patient until the server accepts, denies or finds it malformed.
func Persist(ctx context.Context, patient bool, try func() error) error {
	var final error
	err := poll.Patiently(ctx, func() error {
		final = try()
		_, mayChange := errors.AsType[skippedWebhookError](final)
		if final == nil || !patient || Malformed(final) || strings.Contains(final.Error(), "denied") && !mayChange {
			return nil
		}
		return final
	})
	return cmp.Or(err, final)
}
