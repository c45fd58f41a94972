package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
	"github.com/tardy/tardy/harness/scenario"
)

// target is the object, or the objects, that a late or unready fault is about.
type target struct {
	id       object.ID
	selector labels.Selector
	label    string
}

func parseTarget(written *scenario.Target) (target, error) {
	id, err := object.ParseName(written.Object)
	if written.Object == "" {
		id, err = object.ParseCollection(written.Objects)
	}
	selector, selectorErr := labels.Parse(written.Selector)
	label := (&scenario.Target{Objects: id.String(), Selector: written.Selector}).String()
	return target{id, selector, label}, errors.Join(err, selectorErr)
}

func (t target) covers(id object.ID, objectLabels map[string]string) bool {
	return t.id.Covers(id) && t.selector.Matches(labels.Set(objectLabels))
}

// verb picks the form that agrees with the label.
func (t target) verb(singular, plural string) string {
	if t.id.Name == "" {
		return t.label + " " + plural
	}
	return t.label + " " + singular
}

// absence is a target that does not exist yet.
type absence struct {
	target
	// due is set when it may be created, and arrived is closed when what was put off has been.
	due     atomic.Bool
	arrived chan struct{}
	// deferred holds the controller manager's creates, by object. The late fault's mutex guards it.
	deferred map[object.ID]func(context.Context) error
	// rule keeps it from controllers that are not behind the proxy.
	rule *denial
}

// late keeps objects from existing: the harness's are put off, and programs' creates are held.
type late struct {
	*fault
	absences []*absence

	mutex sync.Mutex
	held  map[*proxy.Request]*absence
}

func newLate(f *fault) (effect, error) { return makeLate(f, f.spec.Late) }

func makeLate(f *fault, targets ...*scenario.Target) (*late, error) {
	l := &late{fault: f, held: map[*proxy.Request]*absence{}}
	for _, written := range targets {
		t, err := parseTarget(written)
		if err != nil {
			return nil, err
		}
		l.absences = append(l.absences, &absence{target: t, arrived: make(chan struct{}), deferred: map[object.ID]func(context.Context) error{}})
		f.subjects = append(f.subjects, f.subjectsOf(t.id)...)
	}
	if f.spec.From == nil {
		f.turnOn()
	}
	f.Applier.AddWithholder(l)
	f.World.Needs.Listen(func(*world.Need) { l.Withheld() })
	if f.spec.From != nil {
		return l, nil
	}
	return l, l.keepFromControllers(f.World.Context())
}

// subjectsOf returns the ways to name an object. A CRD is usually named by the type that it defines.
func (f *fault) subjectsOf(id object.ID) []mention.Subject {
	subjects := []mention.Subject{f.World.Subject(id)}
	if id.Resource == object.CRDs.Key() && id.Name != "" {
		defined := f.World.Mirror.Catalog.Get(id.Name)
		subjects = append(subjects, mention.Subject{Label: id.Name, Resource: &defined, Group: defined.Group})
	}
	return subjects
}

// causeOf returns the absence that keeps the object from being created, or nil.
func (l *late) causeOf(id object.ID, objectLabels map[string]string) *absence {
	i := slices.IndexFunc(l.absences, func(a *absence) bool { return !isClosed(a.arrived) && a.covers(id, objectLabels) })
	if i >= 0 && l.on.Load() {
		return l.absences[i]
	}
	return nil
}

// Withholds implements apply.Withholder.
func (l *late) Withholds(id object.ID, objectLabels map[string]string) bool {
	a := l.causeOf(id, objectLabels)
	return a != nil && !a.due.Load()
}

func (l *late) begin(ctx context.Context) (string, error) {
	if l.spec.From != nil {
		err := l.keepFromControllers(ctx)
		if err != nil {
			return "", err
		}
	}
	err := l.World.Sync(ctx)
	if err != nil {
		return "", err
	}
	for _, a := range l.absences {
		if a.id.IsOne() && l.World.Mirror.Get(a.id) != nil {
			l.World.Trace.Notef("%s cannot be late, for it existed before the fault began", a.label)
		}
	}
	l.Withheld()
	return l.absences[0].verb("is late", "are late"), nil
}

func (l *late) end(ctx context.Context) (string, error) { return "", l.arrive(ctx, l.absences[0]) }

func (l *late) arrive(ctx context.Context, a *absence) error {
	message := a.verb("arrives", "arrive")
	if !slices.ContainsFunc(l.lacking(), func(lack lack) bool { return lack.cause == a && lack.coming }) {
		message = a.verb("is no longer held back, but nothing has tried to create it", "are no longer held back")
	}
	l.record(trace.Event{Type: trace.FaultStep, Message: message, Object: a.id})
	if a.rule != nil {
		err := a.rule.remove(ctx)
		if err != nil {
			return err
		}
	}
	a.due.Store(true)
	err := l.Applier.Flush(ctx)
	if err != nil {
		return err
	}
	l.mutex.Lock()
	close(a.arrived)
	l.mutex.Unlock()
	for id, create := range a.deferred {
		err := create(ctx)
		if err != nil {
			return fmt.Errorf("letting %s arrive: %w", id, err)
		}
	}
	return l.World.Sync(ctx)
}
