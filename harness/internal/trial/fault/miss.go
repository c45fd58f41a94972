package fault

import (
	"context"
	"fmt"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// miss is a program's running into a fault.
type miss struct {
	// outcome is what became of the request: "404", "held".
	outcome  string
	byName   bool
	subjects []mention.Subject
	// through is set when a controller was refused a pod. It holds that pod's owners.
	through []object.ID
}

// held is the outcome of a request that a fault keeps waiting.
const held = "held"

// past is a context that has ended, for misses in which no program can be held.
var past = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

func (f *fault) counts(program string) bool { return f.World.Roles().Counts(program, f.named) }

// missed records a miss by a request that has not been answered yet. If that ends the fault, it returns after the end.
func (f *fault) missed(r *proxy.Request, m miss) { f.missedWithin(r.Context(), r, m) }

func (f *fault) missedWithin(ctx context.Context, r *proxy.Request, m miss) {
	event := trace.Event{
		Program: r.Program, Pod: r.Pod, Request: r.Seq, Verb: r.Verb, Object: r.Object, Subresource: r.Subresource, Path: r.HTTP.URL.Path,
		ByName: m.byName, Held: m.outcome == held, Subjects: m.subjects, Through: m.through, Selector: r.HTTP.URL.Query().Get("labelSelector"),
	}
	event.Message = event.Asked() + " -> " + m.outcome
	f.count(ctx, event)
}

// count records a miss of any kind. What keeps a pod from running counts whoever ran into it.
func (f *fault) count(ctx context.Context, event trace.Event) {
	if !f.counts(event.Program) && len(event.Through) == 0 {
		return
	}
	event.Type = trace.Miss
	f.record(event)
	f.touch()
	if f.until != nil {
		f.until.Missed(ctx)
	}
}

// firstTime reports whether the key is new to this fault.
func (f *fault) firstTime(key string) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	seen := f.told[key]
	f.told[key] = true
	return !seen
}

// listing stands for an informer: its list, the watch after it, and the watches that resume that one.
func listing(r *proxy.Request) string {
	query := r.HTTP.URL.Query()
	return fmt.Sprint(r.Program, r.Object, query.Get("labelSelector"), query.Get("fieldSelector"))
}

// missedByList records that a list, or a watch from the beginning, would have shown something else without the fault.
func (f *fault) missedByList(r *proxy.Request, m miss) {
	f.firstTime(listing(r))
	f.missed(r, f.listed(r, m))
}

// listed completes a miss by a list or a watch. One who gave no name cannot know it, and need only say what they listed.
func (f *fault) listed(r *proxy.Request, m miss) miss {
	m.byName = r.Object.Name != ""
	if !m.byName && len(m.subjects) > 0 {
		m.subjects = append(slices.Clone(m.subjects), f.World.Subject(r.Object))
	}
	return m
}

// missedByWatches records a miss by each open watch that would have got an event for the object, once per informer.
func (f *fault) missedByWatches(id object.ID, labels map[string]string, m miss) {
	for _, r := range f.openWatches() {
		if f.counts(r.Program) && r.Selects(id, labels) && f.firstTime(listing(r)) {
			f.missedWithin(past, r, f.listed(r, m))
		}
	}
}

// missedByNeed records, once, the miss of a program or a pod that is without something it never asked for.
func (f *fault) missedByNeed(need *world.Need, subjects []mention.Subject) {
	if f.firstTime(fmt.Sprintf("need %p", need)) {
		subjects = slices.Concat(subjects, f.subjectsOfEach(need.Through))
		f.count(past, trace.Event{Program: need.Program, Object: need.Object, Message: need.Effect, Subjects: subjects, Through: need.Through})
	}
}

// isDiscovery reports whether the request reads a discovery document in which the group would be listed.
func isDiscovery(r *proxy.Request, group string) bool {
	inPath, _, underAPIs := r.API()
	return r.Object.Resource == "" && r.Verb == "get" && underAPIs && (inPath == "" || inPath == group)
}
