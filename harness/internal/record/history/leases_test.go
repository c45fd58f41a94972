package history_test

import (
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func TestTheAllowanceIsReadFromTheLease(t *testing.T) {
	id := object.Leases.ID("default", "leader")
	leases := history.NewLeases()
	expect := func(allowance time.Duration, waiting string) {
		t.Helper()
		if leases.Allowance() != allowance || leases.Waiting("op") != waiting {
			t.Errorf("got %s and %q; want %s and %q", leases.Allowance(), leases.Waiting("op"), allowance, waiting)
		}
	}
	write := trace.Event{Type: trace.Commit, Verb: "update", Program: "op", Object: id, At: time.Second}
	leases.Observe(write)
	leases.Observe(trace.Event{Type: trace.Change, Object: id, Lease: time.Minute, Holder: "op-1"})
	expect(0, "")
	leases.Observe(trace.Event{Type: trace.Exit, Program: "op"})
	expect(64400*time.Millisecond, "")
	for _, at := range []time.Duration{5 * time.Second, 20 * time.Second} {
		leases.Observe(trace.Event{Type: trace.Response, Code: 200, Verb: "get", Program: "op", Object: id, At: at})
	}
	expect(93*time.Second, "leases/default/leader, which op-1 holds for 1m0s at a time")
	leases.Observe(write)
	expect(93*time.Second, "")
}

func TestACandidateThatWasRefusedGetsItsNextTry(t *testing.T) {
	id := object.Leases.ID("default", "leader")
	leases := history.NewLeases()
	for _, step := range []struct {
		code          int
		at, allowance time.Duration
	}{{403, time.Second, time.Minute}, {404, 21 * time.Second, 44 * time.Second}} {
		leases.Observe(trace.Event{Type: trace.Response, Code: step.code, Verb: "get", Program: "op", Object: id, At: step.at})
		if leases.Allowance() != step.allowance {
			t.Errorf("after a %d the allowance is %s; want %s", step.code, leases.Allowance(), step.allowance)
		}
	}
	first := history.NewLeases()
	first.Observe(trace.Event{Type: trace.Response, Code: 404, Verb: "get", Program: "op", Object: id, At: time.Second})
	if first.Allowance() != 0 {
		t.Errorf("a Lease that is still to be created gives an allowance of %s", first.Allowance())
	}
}
