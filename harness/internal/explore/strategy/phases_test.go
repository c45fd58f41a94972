package strategy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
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
		"kill after patch secrets/shop/out by op, until after down, since installed",
		"reject patch secrets/shop/out by op with 500 after installed",
		"stale watch secrets by op for 2s after installed",
		"kill after patch secrets/shop/out by op (number 2), since installed",
	}
	if !slices.Equal(describe(candidates), want) {
		t.Errorf("got %q", describe(candidates))
	}
	for i, c := range candidates {
		planned := c.Plan(p)
		if planned.Validate() != nil || planned.HidesStep(2) != (i == 3 || i == 4) {
			t.Errorf("%s: %v, and hides the point between: %v", c, planned.Validate(), planned.HidesStep(2))
		}
	}
}

const deleting = `operators: [{name: op, run: x}]
steps:
  - {name: installed, wait: {rest: true}}
  - {name: first, delete: cm/shop/a}
  - {name: second, delete: cm/shop/b}
  - {name: gone, wait: {object: cm/shop/a, absent: true}}
  - {name: deleted, wait: {rest: true}}`

func TestTheSampleIsDeletedAfterTheFirstChildOfEachResource(t *testing.T) {
	p := plantest.Draw(t, deleting, nil)
	write := func(verb string, id object.ID) scenario.Request {
		return scenario.Request{Program: "op", Verb: verb, Resource: id.Resource, Namespace: id.Namespace, Name: id.Name}
	}
	child := object.Secrets.ID("shop", "child")
	profile := learn.Profile{
		Children: []learn.Child{{ID: child}},
		Writes:   []scenario.Request{write("create", object.Secrets.ID("op", "own")), write("create", child), write("update", child)},
	}
	candidates := strategy.HalfMade(p, profile, learn.Phase{After: "installed"})
	if !slices.Equal(describe(candidates), []string{"kill after create secrets/shop/child by op, until after second"}) {
		t.Fatalf("got %q", describe(candidates))
	}
	planned := candidates[0].Plan(p)
	if planned.Validate() != nil || !planned.HidesStep(0) {
		t.Errorf("%v, and hides the end of the install: %v", planned.Validate(), planned.HidesStep(0))
	}
}

func TestAStatusIsRejectedForATimeAndAnyOtherWriteForACount(t *testing.T) {
	p := plantest.Draw(t, deleting, nil)
	spec := scenario.Request{Program: "op", Verb: "update", Resource: "shops.example.com"}
	status := spec
	status.Subresource = "status"
	last := status
	last.Nth = scenario.Count{Min: 3, Max: 3}
	writes := []scenario.Request{spec, status}
	got := describe(strategy.Single(p, learn.Profile{Callers: []string{"op"}, Writes: writes, LastStatuses: []scenario.Request{last}}, "reject"))
	got = append(got, describe(strategy.InPhases(p, learn.Profile{}, []learn.Phase{{After: "installed", Last: "gone", Rest: "deleted", Writes: writes}}, 0, "reject"))...)
	got = slices.DeleteFunc(got, func(plan string) bool { return strings.Contains(plan, " with ") })
	want := []string{
		"reject a later update shops/status by op for 2s", "reject update shops/status by op for 2s", "reject update shops by op 4 times",
		"reject update shops/status by op for 2s after installed",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWatchesOfPodsAndWorkloadsFallBehindAtTheFirstPodThatIsRemoved(t *testing.T) {
	p := plantest.Draw(t, deleting, nil)
	watches := []scenario.Watches{{Program: "op", Resource: "statefulsets.apps"}, {Program: "op", Resource: "secrets"}, {Program: "other", Resource: "pods"}}
	for write, want := range map[scenario.Request][]string{
		{Verb: "delete", Resource: "pods"}:                          {"stale watch statefulsets by op at delete pods/shop/a by op, since installed"},
		{Verb: "create", Resource: "pods", Subresource: "eviction"}: {"stale watch statefulsets by op at create pods/shop/a/eviction by op, since installed"},
		{Verb: "patch", Resource: "pods"}:                           nil,
		{Verb: "delete", Resource: "secrets"}:                       nil,
	} {
		write.Program, write.Namespace, write.Name = "op", "shop", "a"
		phase := learn.Phase{After: "installed", Last: "gone", Rest: "deleted", Writes: []scenario.Request{write}, Watches: watches}
		got := describe(strategy.InPhases(p, learn.Profile{}, []learn.Phase{phase}, 0, "stale"))
		got = slices.DeleteFunc(got, func(text string) bool { return strings.HasSuffix(text, "for 2s after installed") })
		if !slices.Equal(got, want) {
			t.Errorf("%s %s: got %q", write.Verb, write.Resource, got)
		}
	}
}

func TestAnEditIsHeldUntilAStepHasPatchedItsObject(t *testing.T) {
	p := plantest.Draw(t, `operators: [{name: op, run: x}]
steps:
  - {name: own, patch: {object: secrets/shop/a, merge: {}}}
  - {name: installed, wait: {rest: true}}
  - {name: share, patch: {object: secrets/shop/b, merge: {}}}`, nil)
	edit := func(name string) scenario.Request {
		return scenario.Request{Program: "op", Verb: "update", Resource: "secrets", Namespace: "shop", Name: name}
	}
	candidates := strategy.Overtaken(p, learn.Profile{Callers: []string{"op"}, Writes: []scenario.Request{edit("a"), edit("b")}}, 1)
	if !slices.Equal(describe(candidates), []string{"hold update secrets/shop/b by op until after share"}) {
		t.Errorf("got %q", describe(candidates))
	}
}
