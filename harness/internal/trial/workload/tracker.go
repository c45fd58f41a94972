package workload

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Tracker follows the workloads of one trial.
type Tracker struct {
	world *world.World

	mutex   sync.Mutex
	tracked map[object.ID]*tracked
	// stages holds the last event of each pod.
	stages map[object.ID]trace.Event
}

type tracked struct {
	name  string
	state State
	// due says that it must exist, since the setup has got to it and it has not been seen yet.
	due bool
	// excuse says why it is no longer waited for.
	excuse string
}

// New returns a tracker that follows nothing yet.
func New(w *world.World) *Tracker {
	t := &Tracker{world: w, tracked: map[object.ID]*tracked{}, stages: map[object.ID]trace.Event{}}
	w.Mirror.Listen(nil, t.observe)
	return t
}

// Track follows a workload from now on, under the name that its programs go by.
func (t *Tracker) Track(id object.ID, name string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.tracked[id] == nil {
		t.tracked[id] = &tracked{name: name}
		t.refresh(id)
	}
}

// Expect says that a workload is being applied. It returns its name, or "" if it is not one that is followed.
func (t *Tracker) Expect(id object.ID) string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	w := t.tracked[id]
	if w == nil {
		return ""
	}
	w.due = true
	t.refresh(id)
	return w.name
}

// Forget takes Expect back, for a workload that is deleted before a fault has let it be created.
func (t *Tracker) Forget(id object.ID) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.tracked[id] != nil {
		t.tracked[id].due = false
		t.refresh(id)
	}
}

// Excuse ends the wait for a workload in which nothing can run, by no fault of the programs.
func (t *Tracker) Excuse(id object.ID, why string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.tracked[id] != nil && t.tracked[id].excuse == "" {
		t.tracked[id].excuse = fmt.Sprintf("%s is not waited for, since %s", id, why)
		t.world.Trace.Notef("%s", t.tracked[id].excuse)
		t.refresh(id)
	}
}

// State returns a workload's name and how it stands. Both are zero for one that is not followed.
func (t *Tracker) State(id object.ID) (string, State) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	w := cmp.Or(t.tracked[id], &tracked{})
	return w.name, w.state
}

func (t *Tracker) observe(update object.Update) {
	if !manifest.IsWorkload(update.ID) {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	name := ""
	for _, id := range append(t.world.Mirror.Owners(cmp.Or(update.New, update.Old)), update.ID) {
		if t.tracked[id] != nil {
			name = t.tracked[id].name
			t.refresh(id)
		}
	}
	if update.ID.Resource == object.Pods.Key() {
		t.recordStage(update, name)
	}
}

// recordStage remembers the name of the pod's workload, which may be gone before the pod is.
func (t *Tracker) recordStage(update object.Update, name string) {
	last := t.stages[update.ID]
	event := trace.Event{Type: trace.Stage, Program: cmp.Or(name, last.Program), Pod: update.ID.Name, Message: stageOf(update.New)}
	if event.Program != "" && event.Message != last.Message {
		t.stages[update.ID] = event
		t.world.Record(event)
	}
}

func (t *Tracker) refresh(id object.ID) {
	w := t.tracked[id]
	o := t.world.Mirror.Get(id)
	var state State
	switch {
	case w.excuse != "":
	case o != nil:
		w.due = false
		state = StateOf(id, o, t.world.Mirror.PodsOf(id))
	case w.due:
		state = State{Found: id.String() + " does not exist", Ends: manifest.IsJob(id)}
	}
	if state.Found == w.state.Found || state.Final && w.state.Final {
		return
	}
	event := trace.Event{Type: trace.Workload, Program: w.name, Object: id, Failed: state.Found != "", Final: state.Final, Message: state.Found}
	switch {
	case event.Failed:
	case w.excuse != "":
		event.Message = w.excuse
	case o == nil || o.GetDeletionTimestamp() != nil:
		event.Message = id.String() + " is deleted"
	case state.Ends:
		event.Message = id.String() + " is done"
	default:
		event.Message = id.String() + " is available"
	}
	t.world.Record(event)
	w.state = state
}
