package run

import (
	"runtime"
	"testing"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
)

func TestAJobGoesToAWorkerWithItsCluster(t *testing.T) {
	skipping, realTime := plantest.Draw(t, "clock: skip", nil), plantest.Draw(t, "", nil)
	older := plantest.Draw(t, `cluster: {kubernetes: "1.33"}`, nil)
	q := NewQueue(1, nil)
	use := func(p *plan.Plan) *slot {
		s := q.take(Job{Plan: p})
		q.giveBack(s)
		return s
	}
	first, second := use(skipping), use(realTime)
	if first == second || use(skipping) != first || use(realTime) != second {
		t.Error("plans on two clocks do not keep a control plane each")
	}
	held := q.take(Job{Plan: realTime, HoldsClock: true})
	q.giveBack(held)
	if held != first {
		t.Error("a job that holds the clock does not get the skipping control plane")
	}
	use(older)
	if len(q.slots) != 2 {
		t.Errorf("a queue for one trial at a time has %d workers", len(q.slots))
	}
}

func TestKindGetsNoSpareCluster(t *testing.T) {
	q := NewQueue(1, nil)
	for _, version := range []string{"1.33", "1.34"} {
		q.giveBack(q.take(Job{Plan: plantest.Draw(t, `cluster: {type: kind, kubernetes: "`+version+`"}`, nil)}))
	}
	if len(q.slots) != 1 {
		t.Errorf("there are %d workers", len(q.slots))
	}
}

func TestOneKindClusterServesPlansWithPodsAndWithout(t *testing.T) {
	for cluster, wantShared := range map[string]bool{"kind": true, "embedded": false} {
		key := func(more string) string {
			return Job{Plan: plantest.Draw(t, "cluster: {type: "+cluster+"}\n"+more, nil)}.clusterKey()
		}
		isShared := key("") == key("images: {app: pull}")
		if isShared != wantShared {
			t.Errorf("on %s, that they share a cluster is %t", cluster, isShared)
		}
	}
}

func TestHowManyWorkersAreWorthStarting(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for _, c := range []struct {
		body         string
		trials, want int
	}{
		{"", 3, 1},
		{"", 8, 2},
		{"", 1000, 6},
		{"clock: skip", 1000, 2},
		{"cluster: {type: kind}", 1000, 1},
		{`operators: [{name: o, run: "true", serves: [{service: default/s, port: "8443"}]}]`, 1000, 1},
	} {
		got := WorkersFor([]*plan.Plan{plantest.Draw(t, c.body, nil)}, c.trials)
		if got != c.want {
			t.Errorf("%d trials of %q: got %d, want %d", c.trials, c.body, got, c.want)
		}
	}
}
