package judge

import (
	"time"

	"github.com/tardy/tardy/harness/internal/trace"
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
	failures, found := map[attempt][]time.Duration{}, map[string]bool{}
	for reply := range h.of(trace.Response) {
		key := attempt{reply.Program, reply.Asked()}
		if reply.Succeeded() || reply.Program == scenario.ControllerManager {
			delete(failures, key)
			continue
		}
		recent := append(failures[key], reply.At)
		for reply.At-recent[0] > hotWindow {
			recent = recent[1:]
		}
		if failures[key] = recent; len(recent) > hotCount && !found[reply.Program] {
			found[reply.Program] = true
			o.findf("%s repeats %s more than %d times a second although it fails with %s; it should wait between tries",
				reply.Program, key.asked, hotCount, quote(reply.Message))
		}
	}
}
