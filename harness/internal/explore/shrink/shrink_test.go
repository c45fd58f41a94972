package shrink_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/shrink"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
)

const many = `faults:
  - {late: configmaps/default/a, until: {missed: 1, then: 3s}}
  - {rotate: default/tls}
  - {reorder: [configmaps/default/x, configmaps/default/b, configmaps/default/y], until: {missed: 1, then: 3s}}
`

// flawed stands for a program with one flaw for the ConfigMap a, and one for b if that is late for 300 ms.
func flawed(_ context.Context, job run.Job) (*run.Done, error) {
	done := &run.Done{Judged: judge.Judged{Plan: job.Plan}}
	for _, f := range job.Plan.Faults {
		switch {
		case strings.Contains(f.String(), "default/a"):
			done.Findings = append(done.Findings, result.Finding{ID: "a"})
		case strings.Contains(f.String(), "default/b") && f.Until.Then.Min >= 300*time.Millisecond:
			done.Findings = append(done.Findings, result.Finding{ID: "b"})
		}
	}
	return done, nil
}

func TestEachFindingShrinksToItsOwnCause(t *testing.T) {
	job := run.Job{Plan: plantest.Draw(t, many, nil)}
	failed, _ := flawed(t.Context(), job)
	for id, want := range map[string]string{"a": "late configmaps/default/a", "b": "late configmaps/default/b for 800ms"} {
		smallest, err := shrink.Smallest(t.Context(), flawed, job, failed, []string{id})
		got := strategy.Describe(smallest.Plan.Faults)
		if err != nil || got != want {
			t.Errorf("%s shrinks to %q, %v; want %q", id, got, err, want)
		}
	}
}

func TestAnErrorLeavesTheSmallestSoFar(t *testing.T) {
	job := run.Job{Plan: plantest.Draw(t, many, nil)}
	failed, _ := flawed(t.Context(), job)
	broken := func(context.Context, run.Job) (*run.Done, error) { return nil, context.Canceled }
	smallest, err := shrink.Smallest(t.Context(), broken, job, failed, []string{"a"})
	if smallest != failed || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", smallest, err)
	}
}

func TestTheOrderIsPinnedByWhatCameBeforeTheFaultsEnd(t *testing.T) {
	p := plantest.Draw(t, "operators: [{name: op, run: x}]\nfaults: [{late: configmaps/default/a, until: {missed: 1, then: 200ms}}]", nil)
	begin, end := trace.Event{Type: trace.FaultBegin, Fault: 1}, trace.Event{Type: trace.FaultEnd, Fault: 1}
	request := trace.Event{Type: trace.Request, Program: "op", Verb: "create", Object: object.Secrets.ID("default", "out")}
	reply := request
	reply.Type, reply.Code = trace.Response, 201
	numbered := func(events ...trace.Event) []trace.Event {
		for i := range events {
			events[i].Seq = int64(i + 1)
		}
		return events
	}
	early, late := numbered(begin, end, request, reply), numbered(begin, request, reply, end)
	const write = "create secrets/default/out by op"
	lasting := shrink.Pinned(p, late, early)
	if len(lasting) != 1 || lasting[0].Faults[0].Until.Response.String() != write {
		t.Errorf("a fault that has to outlast the write gives %+v", lasting)
	}
	ending := shrink.Pinned(p, early, late)
	if len(ending) != 1 || ending[0].Faults[0].Until.Request.String() != write || len(shrink.Pinned(p, late, late)) > 0 {
		t.Errorf("a fault that has to end before the write gives %+v", ending)
	}
}
