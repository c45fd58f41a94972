package strategy_test

import (
	"slices"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func TestALifesFaultsGoWhereOperatorsChangeSomethingInEveryCleanRun(t *testing.T) {
	p := plantest.Draw(t, `operators: [{name: op, run: x}]
steps:
  - {name: installed, wait: {rest: true}}
  - {name: up, patch: {object: cm/shop/in, merge: {data: {k: v}}}}
  - {name: raised, wait: {rest: true}}
  - {name: down, patch: {object: cm/shop/in, merge: {data: {k: w}}}}
  - {name: lowered, wait: {rest: true}}`, nil)
	secret := func(name string) object.ID { return object.Secrets.ID("shop", name) }
	commit := func(name string) trace.Event {
		return trace.Event{Type: trace.Commit, Program: "op", Verb: "patch", Object: secret(name)}
	}
	change := func(name string) trace.Event {
		return trace.Event{Type: trace.Change, Verb: "update", Object: secret(name)}
	}
	ended := func(step string) trace.Event { return trace.Event{Type: trace.StepEnd, Step: step} }
	clean := func(once string) []trace.Event {
		return []trace.Event{
			{Type: trace.Response, Code: 200, Program: "op", Verb: "watch", Object: secret("")},
			{Type: trace.Response, Code: 200, Program: "op", Verb: "watch", Object: object.Services.ID("shop", "")},
			commit("early"), change("early"), ended("installed"),
			commit("out"), change("out"), commit("out"), commit("same"), commit(once), change(once),
			{Type: trace.Change, Verb: "delete", Object: secret("sh.helm.release.v1.op.v1")}, {Type: trace.Change, Verb: "delete", Object: secret("old")}, ended("raised"), ended("lowered"),
		}
	}
	candidates := strategy.InPhases(p, learn.Profile{}, learn.Phases(p, 0, [][]trace.Event{clean("a"), clean("b")}), 0, "kill", "reject", "stale", "lingers")
	want := []string{
		"kill after patch secrets/shop/out by op, since installed",
		"lingers secrets/shop/old for 8s after installed",
		"kill op from installed until after up",
		"kill op from installed until after down",
		"reject patch secrets/shop/out by op with 500 after installed",
		"stale watch secrets by op for 2s after installed",
		"kill after patch secrets/shop/out by op (number 2), since installed",
	}
	if !slices.Equal(describe(candidates), want) {
		t.Errorf("got %q", describe(candidates))
	}
	for i, c := range candidates {
		planned := c.Plan(p)
		if planned.Validate() != nil || planned.HidesStep(2) != (i == 3) {
			t.Errorf("%s: %v, and hides the point between: %v", c, planned.Validate(), planned.HidesStep(2))
		}
	}
}
