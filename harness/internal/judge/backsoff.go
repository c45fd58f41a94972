package judge

import (
	"time"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// A work queue's back-off allows 8 tries in its first second, and a poll every 50 ms makes 20.
const (
	hotCount  = 50
	hotWindow = time.Second
)

// backsOff finds programs that repeat a failing request in a hot loop.
func backsOff(h *history, o *opinion) {
	type attempt struct{ program, asked string }
	// The clock runs only between tries, so that a slow server does not make a loop look patient.
	type failure struct{ at, waited time.Duration }
	failures, found := map[attempt][]failure{}, map[string]bool{}
	for reply := range h.of(trace.Response) {
		key := attempt{reply.Program, reply.Asked()}
		if reply.Succeeded() || reply.Program == scenario.ControllerManager {
			delete(failures, key)
			continue
		}
		now := failure{at: reply.At}
		if earlier, asked := failures[key], h.between(reply.Request-1, reply.Request+1); len(earlier) > 0 && len(asked) > 0 {
			last := earlier[len(earlier)-1]
			now.waited = last.waited + max(0, asked[0].At-last.at)
		}
		failures[key] = append(failures[key], now)
		recent := failures[key]
		for now.waited-recent[0].waited > hotWindow {
			recent = recent[1:]
		}
		if failures[key] = recent; len(recent) > hotCount && !found[reply.Program] {
			found[reply.Program] = true
			o.findf("%s repeats %s more than %d times, with pauses of under a second in all, although it fails with %s; it should wait longer",
				reply.Program, key.asked, hotCount, quote(reply.Message))
		}
	}
}
