package fault

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/trial/apply"
)

// lingerFinalizer stands for that of any controller which is slow to clean up.
const lingerFinalizer = "tardy.invalid/lingers"

// toLetGo bounds the tries to remove it, which a webhook may refuse.
const toLetGo = 30 * time.Second

// lingers keeps a deletion from finishing, by a finalizer that the object has while the fault is on.
type lingers struct {
	*fault
	id object.ID
	// changing keeps the finalizer from being added while it is removed.
	changing sync.Mutex
}

func newLingers(f *fault) (effect, error) {
	id, err := object.ParseName(f.spec.Lingers)
	l := &lingers{fault: f, id: id}
	f.subjects = f.subjectsOf(id)
	// The next step may delete what this one has applied.
	afterApply := f.Applier.AfterApply
	f.Applier.AfterApply = func(ctx context.Context) error { return errors.Join(afterApply(ctx), l.keep(ctx)) }
	return l, err
}

func (l *lingers) begin(ctx context.Context) (string, error) {
	changes := l.World.Changes(l.World.Mirror.Catalog.Get(l.id.Resource))
	l.World.Go(func(ctx context.Context) error { return l.follow(ctx, changes) })
	return "a deletion of " + l.id.String() + " does not finish", l.keep(ctx)
}

func (l *lingers) end(ctx context.Context) (string, error) {
	return "a deletion of " + l.id.String() + " can finish", l.letGo(ctx)
}

// follow looks after the objects that come later, and tells the watches that go without the end of a deletion.
func (l *lingers) follow(ctx context.Context, changes <-chan struct{}) error {
	for {
		select {
		case <-ctx.Done():
			if l.World.Plan.Can(capability.ChildProcesses) {
				return nil // its storage is written back
			}
			return l.letGo(context.WithoutCancel(ctx)) // or the object could not be removed after the trial
		case <-changes:
		}
		_ = l.keep(ctx) // it fails only when the trial ends
		for _, o := range l.terminating() {
			l.missedByWatches(l.idOf(o), o.GetLabels(), l.missOf(o))
		}
	}
}

func (l *lingers) idOf(o *object.Object) object.ID {
	return object.ID{Resource: l.id.Resource, Namespace: o.GetNamespace(), Name: o.GetName()}
}

func isKept(o *object.Object) bool { return slices.Contains(o.GetFinalizers(), lingerFinalizer) }

// setFinalizers fails with a conflict if the object has changed, so that it never undoes somebody else's write.
func (l *lingers) setFinalizers(ctx context.Context, o *object.Object, finalizers []string) error {
	patch := map[string]any{"metadata": map[string]any{"resourceVersion": o.GetResourceVersion(), "finalizers": finalizers}}
	return cluster.IgnoreMissing(l.World.Client.Merge(ctx, l.World.Mirror.Catalog.Get(l.id.Resource), l.idOf(o), patch))
}

// keep gives the finalizer to each of the objects that is without it, and can still take one.
func (l *lingers) keep(ctx context.Context) error {
	l.changing.Lock()
	defer l.changing.Unlock()
	if !l.isActing() {
		return nil
	}
	err := l.World.Sync(ctx)
	for _, o := range l.World.Mirror.List(l.id) {
		if err != nil || isKept(o) || o.GetDeletionTimestamp() != nil {
			continue
		}
		refusal := l.setFinalizers(ctx, o, append(o.GetFinalizers(), lingerFinalizer))
		// After a conflict there is a change, which brings the next try.
		if refusal != nil && !apierrors.IsConflict(refusal) && l.firstTime("refused") {
			l.World.Trace.Notef("%s could not be given the finalizer that makes it linger: %v", l.idOf(o), refusal)
		}
	}
	return err
}

func (l *lingers) letGo(ctx context.Context) error {
	l.changing.Lock()
	defer l.changing.Unlock()
	limited, cancel := context.WithTimeout(ctx, l.World.Plan.Scale(toLetGo))
	defer cancel()
	// The mirror has stopped if the trial is over, so it says only which objects to ask for.
	_ = l.World.Sync(l.World.Context())
	for _, known := range slices.DeleteFunc(l.World.Mirror.List(l.id), func(o *object.Object) bool { return !isKept(o) }) {
		err := apply.Persist(limited, true, func() error {
			o, err := l.World.Client.For(l.World.Mirror.Catalog.Get(l.id.Resource), known.GetNamespace()).Get(limited, known.GetName(), metav1.GetOptions{})
			if err != nil {
				return cluster.IgnoreMissing(err)
			}
			return l.setFinalizers(limited, o, slices.DeleteFunc(o.GetFinalizers(), func(name string) bool { return name == lingerFinalizer }))
		})
		if err != nil {
			return fmt.Errorf("removing the finalizer %s from %s: %w", lingerFinalizer, l.idOf(known), err)
		}
	}
	return nil
}

// terminating returns the objects that have been deleted, and that the fault keeps.
func (l *lingers) terminating() []*object.Object {
	return slices.DeleteFunc(l.World.Mirror.List(l.id), func(o *object.Object) bool { return isClosed(l.over) || !isKept(o) || o.GetDeletionTimestamp() == nil })
}

func (l *lingers) missOf(o *object.Object) miss {
	return miss{outcome: l.idOf(o).String() + " is still terminating", subjects: l.subjectsOf(l.idOf(o))}
}

func (l *lingers) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	if !l.isActing() {
		return next(r)
	}
	deletes := strings.HasPrefix(r.Verb, "delete")
	err := l.World.Sync(r.Context())
	if err == nil && deletes && r.Object.Resource == l.id.Resource {
		err = l.keep(r.Context()) // the program may have created it a moment ago
	}
	if err != nil {
		return nil, err
	}
	terminating := l.terminating()
	response, err := next(r)
	for i := 0; err == nil && !deletes && i < len(terminating); i++ {
		l.ranInto(terminating[i], r, response)
	}
	return response, err
}

// ranInto records the miss if the reply is what it is because the object is still there.
func (l *lingers) ranInto(o *object.Object, r *proxy.Request, response *proxy.Response) {
	id := l.idOf(o)
	m := l.missOf(o)
	failed := response.Code() >= http.StatusBadRequest
	// The server refuses to create anything in a namespace, or of a CRD, that is terminating.
	isInside := slices.Contains(apply.NeedsOf(r.Object), id) && strings.Contains(response.Message(), "terminat")
	switch {
	case failed && r.Writes() && (isInside || r.Object == id):
		m.outcome = strconv.Itoa(response.Code()) + " " + response.Message()
		m.byName = true
		l.missed(r, m)
	case failed:
	case (r.Verb == "list" || r.Verb == "watch") && r.Selects(id, o.GetLabels()):
		l.missedByList(r, m)
	case r.Object == id:
		l.missed(r, m)
	}
}
