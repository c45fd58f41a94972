package trial

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/names"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
	"github.com/tardy/tardy/harness/scenario"
)

// comparison compares a trial with the clean runs, or in a clean run collects what later trials are compared with.
type comparison struct {
	world *world.World
	watch *endstate.Watch
	// whole is the baseline of all the steps, or nil. points is nil unless this is a clean run.
	whole  *endstate.Baseline
	points map[string]endstate.State
	// isPutOff reports whether a fault is still keeping the object back.
	isPutOff func(object.ID) bool
	// work holds what the steps apply.
	work []manifest.Item

	mutex sync.Mutex
	// next is the baseline of the next point of rest, or of the end, and passed that of the last point that was compared.
	next, passed *endstate.Baseline
	// hasHidden says that a fault has kept a point of rest from the programs.
	hasHidden   bool
	differences atomic.Pointer[[]endstate.Difference]
}

func newComparison(w *world.World, table *names.Table, baseline *endstate.Baseline, isClean bool, isPutOff func(object.ID) bool, manifests manifest.Set) *comparison {
	c := &comparison{world: w, watch: endstate.NewWatch(table), whole: baseline, isPutOff: isPutOff}
	if isClean {
		c.points = map[string]endstate.State{}
	} else if baseline == nil {
		return c
	}
	for i, step := range w.Plan.Steps {
		if step.Apply != nil {
			c.work = append(c.work, manifests[plan.Index("steps", i)]...)
		}
	}
	c.next = c.baselineAfter(-1)
	w.Trace.Listen(c.watch.Observe)
	w.Mirror.Listen(nil, func(update object.Update) { c.watch.ObserveChange(update, w.Clock.Now()) })
	// Pods that a step deletes are nobody's rollout.
	if w.Plan.Cluster.SlowPods > 0 && !slices.ContainsFunc(w.Plan.Steps, scenario.Step.Deletes) {
		w.Mirror.Listen(nil, c.observePod)
	}
	for _, r := range w.Mirror.Catalog.All(func(r object.Resource) bool { return !object.IsRoutine(r.Key()) }) {
		for _, o := range w.Mirror.List(r.ID("", "")) {
			table.Assigned(r.ID(o.GetNamespace(), o.GetName()), o)
		}
	}
	return c
}

func (c *comparison) observePod(update object.Update) {
	pod := cmp.Or(update.New, update.Old)
	if update.ID.Resource == object.Pods.Key() && !images.AnyRuns(c.world.Plan, &object.As[corev1.Pod](pod).Spec) {
		c.watch.ObserveIdlePod(update, c.world.Mirror.Owners(pod), c.world.HasSlowPods())
	}
}

// isOn reports whether the objects have to end up as in the clean runs.
func (c *comparison) isOn() bool { return c.whole != nil && c.world.Plan.Judges[plan.SameEnd] }

// baselineAfter returns what the programs are heading for after the step at the index. A plan whose last step waits for
// rest ends there, however the clean runs went on.
func (c *comparison) baselineAfter(index int) *endstate.Baseline {
	p := c.world.Plan
	for _, rest := range p.Rests() {
		if c.whole != nil && (rest > index || rest == len(p.Steps)-1) {
			return c.whole.At(p.Steps[rest].Name)
		}
	}
	return c.whole
}

// passRest moves on from the point of rest at a step.
func (c *comparison) passRest(index int, isHidden bool) {
	if c.points != nil {
		c.points[c.world.Plan.Steps[index].Name] = c.watch.Clean(c.world.Mirror)
	}
	c.mutex.Lock()
	c.hasHidden = c.hasHidden || isHidden
	if !c.hasHidden {
		c.passed = c.next
	}
	c.next = c.baselineAfter(index)
	c.mutex.Unlock()
	c.compare()
}

// comparePause keeps a burst of changes from being compared one by one.
const comparePause = 50 * time.Millisecond

// follow compares the objects with the clean runs' from now on, as if that were one more expectation.
func (c *comparison) follow() {
	if !c.isOn() {
		return
	}
	changed := make(chan struct{}, 1)
	c.world.Trace.Listen(func(event trace.Event) {
		if event.Type == trace.Change || event.Type == trace.Commit || event.Type == trace.StepEnd || event.Type == trace.FaultEnd {
			world.Wake(changed)
		}
	})
	c.compare()
	c.world.Go(func(ctx context.Context) error {
		for {
			select {
			case <-changed:
			case <-ctx.Done():
			}
			if c.world.Sleep(ctx, comparePause) != nil {
				return nil //nolint:nilerr // the trial is over
			}
			c.compare()
		}
	})
}

func (c *comparison) differencesFrom(baseline *endstate.Baseline) []endstate.Difference {
	return baseline.Differences(c.watch.State(c.world.Mirror, baseline), func(place trace.Place) bool {
		return c.isPutOff(place.Object) || endstate.Ignores(c.world.Plan.SameEnd, place)
	})
}

// shownOnTheWay limits the differences in each change of the check. The trace's last event has them all.
const shownOnTheWay = 5

func (c *comparison) compare() {
	if !c.isOn() {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	differences := c.differencesFrom(c.next)
	if c.hasHidden && c.passed != nil {
		differences = endstate.MinorIfUnchanged(differences, c.differencesFrom(c.passed))
	} else if c.hasHidden && c.isAllWorkDeleted() {
		differences = endstate.MinorUnlessExtra(differences)
	}
	previous := c.differences.Swap(&differences)
	if previous != nil && slices.Equal(differences, *previous) {
		return
	}
	var lines []string
	for _, difference := range differences[:min(len(differences), shownOnTheWay)] {
		if !difference.Minor {
			lines = append(lines, difference.Text)
		}
	}
	c.world.Record(trace.Event{Type: trace.Check, Check: trace.SameEnd, Failed: len(lines) > 0, Message: strings.Join(lines, "\n")})
}

func (c *comparison) current() []endstate.Difference {
	return *cmp.Or(c.differences.Load(), &[]endstate.Difference{})
}

// conclude adds to the trace's last event how the trial differs from the clean runs, at its end and on the way.
func (c *comparison) conclude(end *trace.Event) {
	if c.whole == nil {
		return
	}
	for _, difference := range c.current() {
		end.Differences = append(end.Differences, difference.Text)
		end.Differing = append(end.Differing, difference.Place)
	}
	if c.world.Plan.Judges[plan.NoHarm] {
		end.Harms = slices.DeleteFunc(c.watch.Harms(c.next, mostEdits(c.world.Plan)), func(harm trace.Harm) bool {
			// Two changes that it sees as one may rightly be rolled out together.
			return endstate.Ignores(c.world.Plan.SameEnd, harm.Place) || harm.Deed == trace.Disrupts && c.hasHidden
		})
	}
	for _, extra := range c.next.Extras(c.watch.State(c.world.Mirror, c.next)) {
		c.world.Trace.Notef("%s", extra)
	}
}

// ending returns the state of a clean run at its end, with those at its points of rest.
func (c *comparison) ending() endstate.State {
	state := c.watch.Clean(c.world.Mirror)
	state.Points = c.points
	return state
}

// isAllWorkDeleted reports whether steps have deleted all that steps applied, other than the namespaces and CRDs that it needed.
func (c *comparison) isAllWorkDeleted() bool {
	mirror := c.world.Mirror
	return len(c.work) > 0 && slices.ContainsFunc(c.world.Plan.Steps, scenario.Step.Deletes) && !slices.ContainsFunc(c.work, func(item manifest.Item) bool {
		left := mirror.Get(manifest.Identify(mirror.Catalog, item))
		return left != nil && left.GetDeletionTimestamp() == nil && !object.HoldsOthers(left)
	})
}

// mostEdits returns how many patches follow each other at the most, with no point of rest between.
func mostEdits(p *plan.Plan) (most int) {
	edits := 0
	for _, step := range p.Steps {
		if step.Patch != nil {
			edits++
		} else if plan.IsRest(step) {
			edits = 0
		}
		most = max(most, edits)
	}
	return most
}
