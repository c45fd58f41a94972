package judge

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// A work queue's back-off allows 8 tries in its first second, and a poll every 50 ms makes 20.
const (
	hotCount  = 50
	hotWindow = time.Second
	// firstBackOff is a work queue's, which doubles it with each failure of an item.
	firstBackOff = 5 * time.Millisecond
)

// failure is a failed request. Its clock runs only between tries, so that a slow server does not make a loop look patient.
type failure struct{ at, paused time.Duration }

// hotLoops finds programs that repeat a failing request without waiting.
func hotLoops(h *judging) []suspicion {
	type attempt struct{ program, pod, asked string }
	failures := map[attempt][]failure{}
	items := map[string]int{}
	caught := map[string]bool{}
	var found []suspicion
	for reply := range h.of(trace.Response) {
		key := attempt{reply.Program, reply.Pod, reply.Asked()}
		if reply.Succeeded() || h.Roles[reply.Program] == plan.System || h.Roles[reply.Program] == plan.Test || caught[reply.Program] {
			delete(failures, key)
			continue
		}
		recent := h.addFailure(failures[key], reply)
		failures[key] = recent
		if len(recent) <= hotCount {
			continue
		}
		if items[reply.Program] == 0 {
			items[reply.Program] = max(1, h.watchedBy(reply.Program))
		}
		limit := max(hotCount, items[reply.Program]*triesWithin(reply.At-recent[0].at))
		if len(recent) <= limit {
			continue
		}
		caught[reply.Program] = true
		s := suspicion{program: reply.Program, object: cmp.Or(stableName(h.History, reply.Object), reply.Path)}
		s.message = fmt.Sprintf("%s repeats %s more than %d times, with pauses of under a second in all, although it fails with %s; it should wait longer",
			reply.Program, key.asked, limit, quote(reply.Message))
		found = append(found, s)
	}
	return found
}

// addFailure returns the failures of the last hotWindow, ending with the reply.
func (h *evidence) addFailure(earlier []failure, reply *trace.Event) []failure {
	now := failure{at: reply.At}
	asked := h.between(reply.Request-1, reply.Request+1)
	if len(earlier) > 0 && len(asked) > 0 {
		last := earlier[len(earlier)-1]
		now.paused = last.paused + max(0, asked[0].At-last.at)
	}
	earlier = append(earlier, now)
	for now.paused-earlier[0].paused > hotWindow {
		earlier = earlier[1:]
	}
	return earlier
}

// triesWithin returns how often a work queue tries one item in that time.
func triesWithin(span time.Duration) int {
	return 2 + int(math.Log2(float64(max(span, hotWindow)/firstBackOff)))
}

// watchedBy counts the objects that the program lists or watches. Each may be an item with a back-off of its own,
// and all of them may need the same missing thing.
func (h *evidence) watchedBy(program string) int {
	collections := map[object.ID]bool{}
	for reply := range h.of(trace.Response) {
		if reply.Program == program && reply.Succeeded() && (reply.Verb == "list" || reply.Verb == "watch") {
			collections[reply.Object] = true
		}
	}
	objects := map[object.ID]bool{}
	for change := range h.of(trace.Change) {
		for collection := range collections {
			if collection.Covers(change.Object) {
				objects[change.Object] = true
			}
		}
	}
	return len(objects)
}
