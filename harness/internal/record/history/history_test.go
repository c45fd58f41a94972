package history_test

import (
	"slices"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

var (
	state  = object.ConfigMaps.ID("default", "state")
	leader = object.Leases.ID("default", "leader")
)

// at returns the event at that second.
func at(second int, e trace.Event) trace.Event {
	e.At = time.Duration(second) * time.Second
	return e
}

func of(t *testing.T, events ...trace.Event) *history.History {
	t.Helper()
	for i := range events {
		events[i].Seq = int64(i + 1)
	}
	return history.Of(plantest.Draw(t, "operators: [{name: op, run: x}]\nsteps: [{name: gate, run: x}]\nfaults: [{silent: op}]", nil), events)
}

func reply(verb string, id object.ID, code int) trace.Event {
	return trace.Event{Type: trace.Response, Program: "op", Verb: verb, Object: id, Code: code}
}

func TestTheLongestPauseIsOneThatHadWorkAfterIt(t *testing.T) {
	change := trace.Event{Type: trace.Change, Object: state}
	look := trace.Event{Type: trace.Request, Program: "op", Verb: "get", Object: state}
	for name, c := range map[string]struct {
		events          []trace.Event
		pause, activity int
	}{
		"a second phase":              {[]trace.Event{at(1, change), at(6, change)}, 5, 6},
		"one that begins with a look": {[]trace.Event{at(1, change), at(6, look), at(7, change)}, 5, 7},
		"a look and no work":          {[]trace.Event{at(1, change), at(6, look), at(9, look)}, 1, 6},
		"a heartbeat":                 {[]trace.Event{at(1, change), at(6, trace.Event{Type: trace.Change, Object: state, Heartbeat: true})}, 1, 1},
		"a Lease":                     {[]trace.Event{at(1, change), at(6, trace.Event{Type: trace.Change, Object: leader})}, 1, 1},
		"a gate that takes its time":  {[]trace.Event{at(1, change), at(6, trace.Event{Type: trace.Request, Program: "gate", Verb: "update", Object: state}), at(6, change)}, 1, 6},
	} {
		h := of(t, c.events...)
		if h.LongestPause() != time.Duration(c.pause)*time.Second || h.Activity() != time.Duration(c.activity)*time.Second {
			t.Errorf("%s: the pause is %s, and the last activity at %s", name, h.LongestPause(), h.Activity())
		}
	}
}

func TestRestBeginsAnewWithANewLeader(t *testing.T) {
	held := trace.Event{Type: trace.Change, Object: leader, Holder: "old"}
	write := trace.Event{Type: trace.Commit, Program: "op", Verb: "update", Object: leader}
	events := []trace.Event{held, at(1, trace.Event{Type: trace.Start, Program: "op"}), at(2, reply("get", leader, 200)), at(17, write)}
	if got := of(t, events...).Activity(); got != 17*time.Second {
		t.Errorf("after the Lease was taken, the last activity is at %s", got)
	}
	if got := of(t, append(events, at(19, reply("get", leader, 200)), at(19, write))...).Activity(); got != 17*time.Second {
		t.Errorf("after it was renewed, the last activity is at %s", got)
	}
}

func TestWhatIsStillUnderWay(t *testing.T) {
	start, exit := trace.Event{Type: trace.Start, Program: "op"}, trace.Event{Type: trace.Exit, Program: "op"}
	lead, watch := reply("update", leader, 200), reply("watch", state, 200)
	silence := trace.Event{Type: trace.FaultFired, Fault: 1, Program: "op"}
	probing := trace.Event{Type: trace.Probe, Program: "op", Probe: "Liveness probe", Failed: true}
	for name, c := range map[string]struct {
		events []trace.Event
		want   bool
	}{
		"a leader at work":                {[]trace.Event{start, lead, watch}, false},
		"one that has been restarted":     {[]trace.Event{start, lead, watch, exit, start, watch}, true},
		"it leads again":                  {[]trace.Event{start, lead, watch, exit, start, watch, lead}, false},
		"one that never made a request":   {[]trace.Event{start, exit, start}, false},
		"a watch has gone silent":         {[]trace.Event{start, watch, silence, reply("get", state, 200)}, true},
		"it is open again":                {[]trace.Event{start, watch, silence, watch}, false},
		"a Lease that another holds":      {[]trace.Event{{Type: trace.Change, Object: leader, Holder: "old"}, start, reply("get", leader, 200)}, true},
		"a probe that has not passed yet": {[]trace.Event{start, probing}, true},
		"it has":                          {[]trace.Event{start, probing, {Type: trace.Probe, Program: "op", Probe: "Liveness probe"}}, false},
	} {
		if of(t, c.events...).Pending() != c.want {
			t.Errorf("%s: pending is not %t", name, c.want)
		}
	}
}

func TestOnlyASteadyRetryIsFutile(t *testing.T) {
	failsAt := func(seconds ...int) string {
		var events []trace.Event
		for _, second := range seconds {
			events = append(events, at(second, reply("get", state, 404)))
		}
		return of(t, events...).FutileRetry(130 * time.Second)
	}
	if got := failsAt(70, 80, 90, 100, 110, 120, 130); got != "op repeats get configmaps/default/state every 10s" {
		t.Errorf("a poll gives %q", got)
	}
	if got := failsAt(1, 2, 4, 8, 16, 32, 64, 128) + failsAt(1, 2, 3, 4, 5, 6, 7, 8); got != "" {
		t.Errorf("a back-off, and a poll that has ended, give %q", got)
	}
}

func TestAReturnFromACrashLoopIsNoNews(t *testing.T) {
	crashes := func(from, count int) (events []trace.Event) {
		for second := from; second < from+count; second++ {
			events = append(events, at(second, trace.Event{Type: trace.Exit, Program: "op", Code: 2}), at(second, reply("watch", state, 200)))
		}
		return events
	}
	began := []trace.Event{reply("watch", state, 200)}
	stepEnd := []trace.Event{at(20, trace.Event{Type: trace.StepEnd, Step: "gate"})}
	for name, c := range map[string]struct {
		events []trace.Event
		back   int
	}{
		"a few exits":           {slices.Concat(began, crashes(1, 3)), 3},
		"many":                  {slices.Concat(began, crashes(1, 10)), 3},
		"one more after a step": {slices.Concat(began, crashes(1, 10), stepEnd, crashes(21, 1)), 21},
	} {
		got := of(t, c.events...).BackAt()
		if got != time.Duration(c.back)*time.Second {
			t.Errorf("%s: it was last back at %s", name, got)
		}
	}
}
