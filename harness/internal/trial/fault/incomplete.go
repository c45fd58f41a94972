package fault

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// incomplete keeps some fields of an object from being written: the harness's writes leave them out, and programs' are held.
type incomplete struct {
	*fault
	id     object.ID
	fields []object.Pointer
	// due is set when the fields may be written, and complete is closed when what was put off has been.
	due      atomic.Bool
	complete chan struct{}
	// putOff says that a write has been put off or held. Until then the object is as it would be without the fault.
	putOff atomic.Bool
	// changed is signalled when somebody may have begun to wait for the fields.
	changed chan struct{}
}

func newIncomplete(f *fault) (effect, error) {
	id, err := object.ParseName(f.spec.Incomplete)
	i := &incomplete{fault: f, id: id, complete: make(chan struct{}), changed: make(chan struct{}, 1)}
	for _, text := range f.spec.Fields {
		i.fields = append(i.fields, object.Pointer(text))
	}
	f.subjects = append(f.subjectsOf(id), i.keys()...)
	if f.spec.From == nil {
		f.turnOn()
	}
	f.World.Omissions = append(f.World.Omissions, i)
	f.World.Needs.Listen(func(*world.Need) { i.noteNeeds() })
	f.World.Go(i.noteWatches)
	return i, err
}

// keys returns the way to name the missing keys of a Secret or a ConfigMap, which are all that a mount shows of it.
func (i *incomplete) keys() []mention.Subject {
	var subjects []mention.Subject
	for _, field := range i.fields {
		path := field.Path()
		if len(path) == 2 && path[0] == "data" {
			subjects = append(subjects, mention.Subject{Label: "the key " + path[1], Phrases: path[1:]})
		}
	}
	return subjects
}

func (i *incomplete) lack() string { return "without " + strings.Join(i.spec.Fields, ", ") }

// lacking reports whether the object is without something that it would have by now.
func (i *incomplete) lacking() bool { return i.on.Load() && i.putOff.Load() && !isClosed(i.complete) }

// missing returns the fields that the object does not have yet.
func (i *incomplete) missing() []object.Pointer {
	current := i.World.Mirror.Get(i.id)
	return slices.DeleteFunc(slices.Clone(i.fields), func(field object.Pointer) bool { return field.IsIn(current) })
}

// Fields implements world.Omission.
func (i *incomplete) Fields(id object.ID) []object.Pointer {
	if id != i.id || !i.on.Load() || i.due.Load() {
		return nil
	}
	return i.missing()
}

// PutOff implements world.Omission.
func (i *incomplete) PutOff() {
	i.putOff.Store(true)
	world.Wake(i.changed)
}

// Mounted implements world.Omission.
func (i *incomplete) Mounted(program string, id object.ID) {
	if id == i.id && i.lacking() {
		i.count(past, trace.Event{Program: program, Object: id, Message: fmt.Sprintf("starts with %s %s", id, i.lack()), Subjects: i.subjects})
	}
}

// noteWatches records the misses of those who are waiting already when the object, or the write, comes.
func (i *incomplete) noteWatches(ctx context.Context) error {
	i.World.Mirror.Listen(nil, func(update object.Update) {
		if update.ID == i.id {
			world.Wake(i.changed)
		}
	})
	for {
		select {
		case <-i.changed:
		case <-ctx.Done():
			return nil
		}
		current := i.World.Mirror.Get(i.id)
		if current != nil && i.lacking() {
			i.missedByWatches(i.id, current.GetLabels(), miss{outcome: i.id.String() + " " + i.lack(), subjects: i.subjects})
			i.noteNeeds()
		}
	}
}

func (i *incomplete) noteNeeds() {
	for _, need := range i.World.Needs.Open() {
		if need.Object == i.id && i.lacking() {
			i.missedByNeed(need, i.subjects)
		}
	}
}

func (i *incomplete) begin(ctx context.Context) (string, error) {
	err := i.World.Sync(ctx)
	for _, field := range i.fields {
		if field.IsIn(i.World.Mirror.Get(i.id)) {
			i.World.Trace.Notef("%s cannot be without %s, for it had that before the fault began", i.id, field)
		}
	}
	return i.id.String() + " is " + i.lack(), err
}

func (i *incomplete) end(ctx context.Context) (string, error) {
	defer close(i.complete)
	i.due.Store(true)
	if !i.putOff.Load() {
		return i.id.String() + " is no longer kept incomplete, but nothing has tried to write those fields", nil
	}
	i.record(trace.Event{Type: trace.FaultStep, Message: i.id.String() + " is completed", Object: i.id})
	i.Kubelet.Revisit()
	return "", i.Applier.Complete(ctx, i.id)
}

func (i *incomplete) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	fills, err := i.fills(r)
	if err != nil {
		return nil, err
	}
	if fills && !i.isFromTest(r) {
		i.PutOff()
		i.missedWithin(past, r, miss{outcome: held, byName: true, subjects: i.subjects})
		err = waitFor(r, i.complete)
		if err != nil {
			return nil, err
		}
		return next(r)
	}
	wasLacking := i.lacking()
	response, err := next(r)
	if wasLacking && err == nil {
		i.noteReply(r, response)
	}
	return response, err
}

// fills reports whether the request would write one of the fields.
func (i *incomplete) fills(r *proxy.Request) (bool, error) {
	if r.Object != i.id || !r.Writes() || r.DryRun() || r.Verb == "delete" || len(i.Fields(i.id)) == 0 {
		return false, nil
	}
	previewed, err := r.Preview()
	if previewed == nil || previewed.GetKind() != i.World.Mirror.Catalog.Get(i.id.Resource).Kind {
		return false, err // the reply of a subresource such as scale is another kind
	}
	return slices.ContainsFunc(i.Fields(i.id), func(field object.Pointer) bool { return field.IsIn(previewed) }), err
}

// noteReply records the miss if the reply shows the object, or is a failure for want of the fields.
func (i *incomplete) noteReply(r *proxy.Request, response *proxy.Response) {
	current := i.World.Mirror.Get(i.id)
	code := response.Code()
	backends := i.backendsOf(current)
	_, group, _ := strings.Cut(i.id.Name, ".")
	asked, _, _ := r.API()
	m := miss{outcome: i.id.String() + " " + i.lack(), byName: true, subjects: i.subjects}
	switch {
	case r.Verb == "get" && r.Object == i.id && (code == http.StatusOK || code == http.StatusNotFound):
		i.missed(r, m)
	case code == http.StatusOK && current != nil && r.Lists() && r.Selects(i.id, current.GetLabels()):
		i.missedByList(r, m)
	case code >= http.StatusInternalServerError && (mention.Message{Text: response.Message()}).Names(backends...),
		code == http.StatusServiceUnavailable && i.id.Resource == object.APIServices.Key() && asked == group:
		i.missed(r, miss{outcome: fmt.Sprint(code, " ", response.Message()), byName: true, subjects: slices.Concat(i.subjects, backends)})
	}
}

// backendsOf returns the ways to name what the object tells the API server to call.
func (i *incomplete) backendsOf(o *object.Object) []mention.Subject {
	var subjects []mention.Subject
	for _, reference := range manifest.References(o) {
		subjects = append(subjects, mention.Webhook(i.id.Name, reference.Name, reference.Service))
	}
	if i.id.Resource == object.APIServices.Key() {
		_, group, _ := strings.Cut(i.id.Name, ".")
		subjects = append(subjects, mention.Subject{Label: "the API " + group, Group: group})
	}
	return subjects
}
