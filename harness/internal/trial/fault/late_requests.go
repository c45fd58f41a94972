package fault

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// lack is an object that is known to be absent because of the fault.
type lack struct {
	id     object.ID
	labels map[string]string
	cause  *absence
	// coming says that something has tried to create it.
	coming bool
	owners []metav1.OwnerReference
	// read fills in the object that something has tried to create. It is nil if that is not known.
	read func(into decodable)
}

func (l *late) lacking() []lack {
	if !l.on.Load() {
		return nil
	}
	var lacks []lack
	causes := map[object.ID]*absence{}
	causeOfAny := func(ids []object.ID) *absence {
		for _, id := range ids {
			if causes[id] != nil {
				return causes[id]
			}
			a := l.causeOf(id, nil)
			if a != nil && id.Name != "" && l.World.Mirror.Get(id) == nil {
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
			causes[p.ID] = a
			lacks = append(lacks, lack{id: p.ID, labels: p.Labels, cause: a, coming: true, read: reader(p.Object())})
		}
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for r, a := range l.held {
		lacks = append(lacks, lack{id: r.Object, labels: r.Labels, cause: a, coming: true, owners: r.Owners, read: r.Decode})
	}
	for _, a := range l.absences {
		if isClosed(a.arrived) {
			continue
		}
		for id := range a.deferred {
			lacks = append(lacks, lack{id: id, cause: a, coming: true})
		}
		if a.id.IsOne() && l.World.Mirror.Get(a.id) == nil {
			lacks = append(lacks, lack{id: a.id, cause: a})
		}
	}
	for _, known := range lacks {
		if known.id.Resource == object.Namespaces.Key() {
			for _, id := range l.World.Plan.NamespaceDefaults(known.id.Name) {
				lacks = append(lacks, lack{id: id, cause: known.cause})
			}
		}
	}
	return lacks
}

// subjectsFor puts the late thing first, and then the object that is absent with it, which may be all that a program can see.
// Its owners come last, since whoever waits for a Deployment need not know of its ReplicaSet.
func (l *late) subjectsFor(known lack) []mention.Subject {
	subjects := l.subjectsOf(known.cause.id)
	if !known.cause.id.IsOne() && known.id.Name != "" {
		subjects = append(l.subjectsOf(known.id), l.World.Subject(known.cause.id))
	} else if known.id != known.cause.id && known.id.Name != "" {
		subjects = append(subjects, l.World.Subject(known.id))
	}
	return append(subjects, l.subjectsOfEach(l.ownersOf(known.id.Namespace, known.owners))...)
}

// ownersOf returns the owners of an object that does not exist yet, and theirs.
func (l *late) ownersOf(namespace string, references []metav1.OwnerReference) []object.ID {
	owned := &object.Object{}
	owned.SetNamespace(namespace)
	owned.SetOwnerReferences(references)
	return l.World.Mirror.Owners(owned)
}

func (f *fault) subjectsOfEach(ids []object.ID) []mention.Subject {
	var subjects []mention.Subject
	for _, id := range ids {
		subjects = append(subjects, f.World.Subject(id))
	}
	return subjects
}

// Withheld implements apply.Withholder. It looks for those who are already waiting for something that is lacking.
func (l *late) Withheld() {
	needs := map[object.ID][]*world.Need{}
	for _, need := range l.World.Needs.Open() {
		needs[need.Object] = append(needs[need.Object], need)
	}
	isWatched := slices.ContainsFunc(l.openWatches(), func(r *proxy.Request) bool { return l.counts(r.Program) })
	if len(needs) == 0 && !isWatched {
		return
	}
	for _, known := range l.lacking() {
		if known.coming && isWatched {
			l.missedByWatches(known.id, known.labels, miss{outcome: "no event for " + known.id.String(), subjects: l.subjectsFor(known)})
		}
		for _, need := range needs[known.id] {
			l.missedByNeed(need, l.subjectsFor(known))
		}
	}
}

func (l *late) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	a := l.causeOf(r.Meant(), r.Labels)
	if a != nil && r.MayCreate() && l.World.Mirror.Get(r.Object) == nil && !l.isFromTest(r) {
		return l.holdCreate(a, r, next)
	}
	lacks := l.lacking()
	response, err := next(r)
	if err != nil {
		return nil, err
	}
	for _, known := range lacks {
		if l.ranInto(known, r, response) {
			return response, nil
		}
	}
	l.noteForbidden(lacks, r, response)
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
		if r.Object.Resource == object.Pods.Key() && !l.counts(r.Program) {
			m.through = append(l.ownersOf(r.Object.Namespace, r.Owners), r.Object)
		}
	case code == http.StatusOK && r.Lists() && r.Selects(known.id, known.labels):
		l.missedByList(r, miss{outcome: "without " + known.id.String(), subjects: l.subjectsFor(known)})
		return true
	case known.id.Resource == object.CRDs.Key() && isDiscovery(r, group):
		m.outcome = "without " + known.id.Name
		m.byName = false
	default:
		return false
	}
	m.subjects = append(l.subjectsFor(known), l.subjectsOfEach(m.through)...)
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
