package endstate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// IsRoutine reports whether the resource is one that programs write all the time, and that says nothing of their result.
func IsRoutine(resource string) bool {
	plural, _, _ := strings.Cut(resource, ".")
	return plural == object.Events.Plural || resource == object.Leases.Key() || strings.HasSuffix(plural, "reviews")
}

// Watch follows a trace to learn what the programs write.
type Watch struct {
	mutex    sync.Mutex
	written  map[object.ID]bool
	churn    map[string]int
	asked    map[string]bool
	system   map[string]bool
	activity time.Duration
	// flattened holds the latest version of each object that has been looked at, since most stay as they are.
	flattened sync.Map
}

// NewWatch returns a watch that has seen nothing.
func NewWatch() *Watch {
	return &Watch{written: map[object.ID]bool{}, churn: map[string]int{}, asked: map[string]bool{}, system: map[string]bool{}}
}

// Observe takes the next event.
func (w *Watch) Observe(e trace.Event) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	switch {
	case e.Type == trace.Join:
		w.system[e.Program] = e.Role == plan.System
	case IsRoutine(e.Object.Resource), w.system[e.Program]:
	case e.Type == trace.Change, e.Type == trace.Request && !w.asked[e.Asked()]:
		w.asked[e.Asked()] = true
		w.activity = e.At
	case e.Type == trace.Commit && e.Object.Name != "":
		w.written[e.Object] = true
		if e.Subresource == "" && (e.Verb == "create" || e.Verb == "delete") {
			w.churn[e.Verb+" "+object.ID{Resource: e.Object.Resource}.String()]++
		}
	}
}

// Activity returns when an object last changed, or a program last asked for something new.
func (w *Watch) Activity() time.Duration {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.activity
}

// State returns the objects that programs have written, and the others, as they are now.
func (w *Watch) State(mirror *object.Mirror, others []object.ID) State {
	w.mutex.Lock()
	state := State{Objects: map[object.ID]Fields{}, Churn: maps.Clone(w.churn)}
	ids := slices.AppendSeq(others, maps.Keys(w.written))
	w.mutex.Unlock()
	generated := map[object.ID][]*object.Object{}
	for _, id := range ids {
		o := mirror.Get(id)
		switch {
		case o == nil:
			state.Objects[id] = nil
		case o.GetGenerateName() == "":
			state.Objects[id] = w.flatten(id, o)
		default:
			id.Name = o.GetGenerateName()
			generated[id] = append(generated[id], o)
		}
	}
	for family, objects := range generated {
		// In the order of their contents, since their names are random.
		slices.SortFunc(objects, func(a, b *object.Object) int { return cmp.Compare(fmt.Sprint(Flatten(a)), fmt.Sprint(Flatten(b))) })
		for i, o := range objects {
			state.Objects[object.ID{Resource: family.Resource, Namespace: family.Namespace, Name: fmt.Sprintf("%s*%d", family.Name, i+1)}] = Flatten(o)
		}
	}
	return state
}

// Final is State for a clean run, with all the other objects too.
func (w *Watch) Final(mirror *object.Mirror) State {
	state := w.State(mirror, nil)
	state.Untouched = map[object.ID]Fields{}
	for _, r := range mirror.Catalog.All(func(r object.Resource) bool { return !IsRoutine(r.Key()) && r.Key() != object.CRDs.Key() }) {
		for _, o := range mirror.List(r.ID("", "")) {
			id, _ := mirror.Catalog.Identify(o)
			if state.Objects[id] == nil {
				state.Untouched[id] = Flatten(o)
			}
		}
	}
	return state
}

// flat is one version of an object, with its fields.
type flat struct {
	source *object.Object
	fields Fields
}

func (w *Watch) flatten(id object.ID, o *object.Object) Fields {
	stored, _ := w.flattened.Load(id)
	last, _ := stored.(flat)
	if last.source != o {
		last = flat{o, Flatten(o)}
		w.flattened.Store(id, last)
	}
	return last.fields
}
