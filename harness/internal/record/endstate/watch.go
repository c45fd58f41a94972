package endstate

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/names"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// State is a cluster's objects at one moment, by their stable names. It is plain data, which workers send and get.
type State struct {
	// Collections holds a field for each resource in each namespace, whose children are its objects.
	Collections map[object.ID]*field
	// Written holds the objects that programs wrote, whether or not those still exist.
	Written map[object.ID]bool
	// Churn counts the creates and deletes, such as "create pods".
	Churn map[string]int
	// Acts counts what happened on the way here, and Firsts holds a digest of the first value of each field that Acts follows.
	Acts   map[Act]int
	Firsts map[Act]string
	// Points holds the states at the run's points of rest, by their steps.
	Points map[string]State
}

func collectionOf(id object.ID) object.ID {
	return object.ID{Resource: id.Resource, Namespace: id.Namespace}
}

// Watch follows a trial to learn what its programs write. It is safe for concurrent use.
type Watch struct {
	names *names.Table

	mutex   sync.Mutex
	written map[object.ID]bool
	churn   map[string]int
	system  map[string]bool
	deeds   *deeds
	// ownCertificates holds the Secrets that had a certificate before the steps began.
	ownCertificates map[object.ID]bool
	hasBegun        bool

	reading sync.Mutex
	// known holds the fields of the latest version of each object that has been read, since most stay as they are.
	known map[object.ID]version
}

type version struct {
	source *object.Object
	fields *field
}

// NewWatch returns a watch that has seen nothing.
func NewWatch(table *names.Table) *Watch {
	return &Watch{
		names: table, written: map[object.ID]bool{}, churn: map[string]int{}, system: map[string]bool{}, known: map[object.ID]version{},
		deeds: newDeeds(), ownCertificates: map[object.ID]bool{},
	}
}

// Observe takes the next event.
func (w *Watch) Observe(e trace.Event) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	switch {
	case e.Type == trace.Join:
		w.system[e.Program] = e.Role == plan.System
	case e.Type == trace.StepsBegin:
		w.hasBegun = true
	case e.Type == trace.Change && e.Certificate && !w.hasBegun:
		w.ownCertificates[e.Object] = true
	case e.Type == trace.Commit && e.Object.Name != "" && !object.IsRoutine(e.Object.Resource) && !w.system[e.Program]:
		w.written[e.Object] = true
		w.deeds.takeCommit(e)
		if e.Subresource == "" && (e.Verb == "create" || e.Verb == "delete") && !object.IsRelease(e.Object) {
			w.churn[e.Verb+" "+object.ID{Resource: e.Object.Resource}.String()]++
		}
	}
}

func (w *Watch) stable(id object.ID) object.ID {
	id.Name = releaseName(id.Name)
	return w.names.ID(id)
}

// Clean returns the end of a clean run. It has the objects that no program wrote too, since one may under a fault.
func (w *Watch) Clean(mirror *object.Mirror) State {
	var resources []string
	for _, r := range mirror.Catalog.All(func(r object.Resource) bool { return !object.IsRoutine(r.Key()) }) {
		resources = append(resources, r.Key())
	}
	state := w.begin()
	w.fill(state, mirror, resources, nil)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	state.Acts, state.Firsts = w.deeds.stabilized(w.stable)
	return state
}

// State returns what of the cluster is to be compared with the baseline.
func (w *Watch) State(mirror *object.Mirror, b *Baseline) State {
	state := w.begin()
	resources := map[string]bool{}
	for _, written := range []map[object.ID]bool{state.Written, b.written} {
		for id := range written {
			resources[id.Resource] = true
		}
	}
	w.fill(state, mirror, slices.Collect(maps.Keys(resources)), func(id object.ID) bool {
		return state.Written[id] || b.written[id] || b.isUnnamed(id)
	})
	return state
}

func (w *Watch) begin() State {
	w.mutex.Lock()
	state := State{Collections: map[object.ID]*field{}, Written: map[object.ID]bool{}, Churn: maps.Clone(w.churn)}
	written := slices.Collect(maps.Keys(w.written))
	w.mutex.Unlock()
	for _, id := range written {
		state.Written[w.stable(id)] = true
	}
	return state
}

// fill reads the wanted objects, or without isWanted those of a clean run.
func (w *Watch) fill(state State, mirror *object.Mirror, resources []string, isWanted func(stable object.ID) bool) {
	isCompared := isWanted != nil
	alike := map[object.ID][]*object.Object{}
	for _, resource := range resources {
		for _, o := range mirror.List(object.ID{Resource: resource}) {
			id := w.stable(object.ID{Resource: resource, Namespace: o.GetNamespace(), Name: o.GetName()})
			if !isCompared || isWanted(id) {
				alike[id] = append(alike[id], o)
			}
		}
	}
	for id, objects := range alike {
		in := cmp.Or(state.Collections[collectionOf(id)], &field{Count: 1, Children: map[string]*field{}})
		state.Collections[collectionOf(id)] = in
		// CRDs are large, and seldom written.
		if id.Resource == object.CRDs.Key() && !state.Written[id] && !isCompared {
			in.Children[id.Name] = &field{Count: 1, Unread: true}
		} else {
			in.Children[id.Name] = w.readAll(id, objects)
		}
	}
}

// readAll returns the fields of the objects that share a stable name.
func (w *Watch) readAll(stable object.ID, objects []*object.Object) *field {
	if object.IsRelease(stable) {
		return readRelease(objects)
	}
	w.reading.Lock()
	defer w.reading.Unlock()
	var all *field
	for _, o := range objects {
		id := object.ID{Resource: stable.Resource, Namespace: o.GetNamespace(), Name: o.GetName()}
		if w.known[id].source != o {
			w.known[id] = version{o, read(w.names, o)}
		}
		all = merged(all, w.known[id].fields)
	}
	return all
}
