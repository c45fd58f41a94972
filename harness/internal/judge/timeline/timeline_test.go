package timeline_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func TestWaitsAreInTheTimeline(t *testing.T) {
	lease := object.Leases.ID("default", "leader")
	held := trace.Event{Type: trace.Change, Object: lease, Lease: time.Minute, Holder: "old"}
	look := trace.Event{Type: trace.Response, Code: 200, Verb: "get", Program: "op", Object: lease}
	take := trace.Event{Type: trace.Commit, Verb: "update", Program: "op", Object: lease}
	for name, c := range map[string]struct {
		events []trace.Event
		want   []string
	}{
		"for a lease":              {[]trace.Event{held, look, look, take}, []string{"op waits for leases/default/leader, which old holds for 1m0s at a time"}},
		"not for one that is over": {[]trace.Event{held, look, take}, nil},
		"for a server":             {[]trace.Event{{Type: trace.Wait, Message: "the rest waited"}}, []string{"the rest waited"}},
	} {
		for i := range c.events {
			c.events[i].Seq = int64(i + 1)
		}
		var got []string
		for _, moment := range timeline.Of(plantest.Draw(t, "operators: [{name: op, run: x}]", nil), c.events) {
			got = append(got, moment.Text)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestDoingFollowsTheTrial(t *testing.T) {
	p := plantest.Draw(t, "operators: [{name: op, run: x}]\nsteps: [{name: gate, run: x}]", nil)
	doing := ""
	for _, c := range []struct {
		event trace.Event
		want  string
	}{
		{trace.Event{Type: trace.Header}, "setting up"},
		{trace.Event{Type: trace.Ready}, "starting the programs"},
		{trace.Event{Type: trace.Start, Program: "gate"}, "gate is running"},
		{trace.Event{Type: trace.Start, Program: "op"}, "gate is running"},
		{trace.Event{Type: trace.Log, Program: "gate", Message: "hello"}, "gate is running"},
		{trace.Event{Type: trace.StepEnd}, "waiting for the programs to converge"},
	} {
		doing = cmp.Or(timeline.Doing(p, c.event), doing)
		if doing != c.want {
			t.Errorf("after %s it says %q", c.event.Type, doing)
		}
	}
}
