package fault

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/scenario"
)

// lack is an object that is known to be absent because of the fault.
type lack struct {
	id     object.ID
	labels map[string]string
	cause  *absence
	// coming says that something has tried to create it.
	coming bool
	owners []metav1.OwnerReference
}

func (l *late) lacking() []lack {
	if !l.on.Load() {
		return nil
	}
	var lacks []lack
	causeOfAny := func(ids []object.ID) *absence {
		for _, id := range ids {
			if i := slices.IndexFunc(lacks, func(known lack) bool { return known.id == id }); i >= 0 {
				return lacks[i].cause
			} else if a := l.causeOf(id, nil); a != nil && id.Name != "" && l.World.Mirror.Get(id) == nil {
				return a
			}
		}
		return nil
	}
	for _, p := range l.Applier.PutOff() {
		a := l.causeOf(p.ID, p.Labels)
		if a == nil {
			a = causeOfAny(p.Needs)
		}
		if a != nil {
			lacks = append(lacks, lack{p.ID, p.Labels, a, true, nil})
		}
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for r, a := range l.held {
		lacks = append(lacks, lack{r.Object, r.Labels, a, true, r.Owners})
	}
	for _, a := range l.absences {
		if isClosed(a.arrived) {
			continue
		}
		for id := range a.deferred {
			lacks = append(lacks, lack{id, nil, a, true, nil})
		}
		if a.id.Name != "" && l.World.Mirror.Get(a.id) == nil {
			lacks = append(lacks, lack{a.id, nil, a, false, nil})
		}
	}
	for _, known := range lacks {
		if known.id.Resource == object.Namespaces.Key() {
			for _, id := range l.World.Plan.Furniture(known.id.Name) {
				lacks = append(lacks, lack{id, nil, known.cause, false, nil})
			}
		}
	}
	return lacks
}

// subjectsFor puts the late thing first, and then the object that is absent with it, which may be all that a program can see.
// Its owners come last, since whoever waits for a Deployment need not know of its ReplicaSet.
func (l *late) subjectsFor(known lack) []mention.Subject {
	subjects := l.subjectsOf(known.cause.id)
	if known.cause.id.Name == "" && known.id.Name != "" {
		subjects = append(l.subjectsOf(known.id), l.World.Subject(known.cause.id))
	} else if known.id != known.cause.id && known.id.Name != "" {
		subjects = append(subjects, l.World.Subject(known.id))
	}
	owned := &object.Object{}
	owned.SetNamespace(known.id.Namespace)
	owned.SetOwnerReferences(known.owners)
	for _, owner := range l.World.Mirror.Owners(owned) {
		subjects = append(subjects, l.World.Subject(owner))
	}
	return subjects
}

// Withheld implements apply.Withholder. It looks for those who are already waiting for something that is lacking.
func (l *late) Withheld() {
	for _, known := range l.lacking() {
		if known.coming {
			l.missedByWatches(known.id, known.labels, miss{outcome: "no event for " + known.id.String(), subjects: l.subjectsFor(known)})
		}
		for _, need := range l.World.Needs.Open() {
			if need.Object != known.id || !l.firstTime(fmt.Sprintf("need %p", need)) {
				continue
			}
			subjects := l.subjectsFor(known)
			for _, id := range need.Through {
				subjects = append(subjects, l.World.Subject(id))
			}
			l.count(past, trace.Event{Program: need.Program, Object: known.id, Message: need.Effect, Subjects: subjects})
		}
	}
}

func (l *late) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	if a := l.causeOf(r.Object, r.Labels); a != nil && r.MayCreate() && l.World.Mirror.Get(r.Object) == nil {
		return l.holdCreate(a, r, next)
	}
	lacks := l.lacking()
	response, err := next(r)
	if err != nil {
		return nil, err
	}
	for _, known := range lacks {
		if l.ranInto(known, r, response) {
			break
		}
	}
	return response, nil
}

// ranInto records the miss if the reply is what it is because the object is lacking.
func (l *late) ranInto(known lack, r *proxy.Request, response *proxy.Response) bool {
	code := response.Code()
	m := miss{outcome: strconv.Itoa(code), byName: true}
	_, group, _ := strings.Cut(known.id.Name, ".")
	switch {
	case code == http.StatusNotFound && r.Object == known.id && !r.MayCreate():
	case code == http.StatusNotFound && known.id == apply.NeedsOf(r.Object)[1]:
	case code >= http.StatusBadRequest && r.Writes() && isBlamed(known.id, r, response.Message()):
		m.outcome += " " + response.Message()
	case code == http.StatusOK && r.Lists() && r.Selects(known.id, known.labels):
		l.missedByList(r, miss{outcome: "without " + known.id.String(), subjects: l.subjectsFor(known)})
		return true
	case known.id.Resource == object.CRDs.Key() && isDiscovery(r, group):
		m.outcome, m.byName = "without "+known.id.Name, false
	default:
		return false
	}
	m.subjects = l.subjectsFor(known)
	l.missed(r, m)
	return true
}

// isBlamed reports whether the server refused a write for want of the object, as it does for a namespace or a pod's account.
func isBlamed(id object.ID, r *proxy.Request, message string) bool {
	plural, _, _ := strings.Cut(id.Resource, ".")
	notFound := fmt.Sprintf(" %q not found", id.Name)
	return (id.Namespace == "" || id.Namespace == r.Object.Namespace) && (strings.Contains(message, id.Resource+notFound) ||
		strings.Contains(message, strings.TrimSuffix(plural, "s")+notFound))
}

func (l *late) holdCreate(a *absence, r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	// The controllers that furnish namespaces have one worker each, so holding theirs would make other namespaces' objects
	// late too. Their create times out instead, and commits when the fault ends, as one that timed out may.
	defers := r.Program == scenario.ControllerManager && slices.Contains(l.World.Plan.Furniture(r.Object.Namespace), r.Object)
	l.mutex.Lock()
	switch {
	case isClosed(a.arrived):
		l.mutex.Unlock()
		return next(r)
	case defers:
		a.deferred[r.Object] = func(ctx context.Context) error {
			_, err := r.Replay(ctx)
			return err
		}
	default:
		l.held[r] = a
	}
	l.mutex.Unlock()
	l.Withheld()
	l.missedWithin(past, r, miss{outcome: held, byName: true, subjects: l.subjectsFor(lack{id: r.Object, cause: a})})
	if defers {
		return proxy.Reply(r, apierrors.NewTimeoutError("request did not complete within the allotted time", 0).Status()), nil
	}
	err := waitFor(r, a.arrived)
	l.mutex.Lock()
	delete(l.held, r)
	l.mutex.Unlock()
	if err != nil {
		return nil, err
	}
	return next(r)
}

// waitFor holds a request until the channel is closed, or its program gives up.
func waitFor(r *proxy.Request, channel <-chan struct{}) error {
	select {
	case <-channel:
		return nil
	case <-r.Context().Done():
		return r.Context().Err()
	}
}
