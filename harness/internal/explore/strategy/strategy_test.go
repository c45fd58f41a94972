package strategy_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

func describe(candidates []strategy.Candidate) []string {
	var all []string
	for _, c := range candidates {
		all = append(all, c.String())
	}
	return all
}

func uses(ids ...object.ID) learn.Profile {
	var profile learn.Profile
	for _, id := range ids {
		profile.Objects = append(profile.Objects, &learn.Use{ID: id, ByName: true})
	}
	return profile
}

var ca = object.ConfigMaps.ID("shop", "ca")

func TestTheLikeliestPlansComeFirst(t *testing.T) {
	profile := uses(ca, object.Namespaces.ID("", "shop"))
	profile.Objects = append(profile.Objects, &learn.Use{ID: object.Pods.ID("shop", "work"), Work: true})
	profile.Writes = []scenario.Request{{Program: "gate", Verb: "update", Resource: "secrets"}}
	got := describe(strategy.Single(plantest.Draw(t, "steps: [{name: gate, run: x}]", nil), profile))
	want := []string{
		"late namespaces/shop for 1s", "late configmaps/shop/ca for 1s", "late pods/shop/work for 1s",
		"reject update secrets by gate with 409", "kill after update secrets by gate",
		"late configmaps/shop/ca for good", "late namespaces/shop for good", "lose update secrets by gate",
		"late configmaps/shop/ca for 8s", "late namespaces/shop for 8s",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestResourcesOfTwoGroupsAreTwoPlans(t *testing.T) {
	profile := uses(
		object.ID{Resource: "ingresses.networking.k8s.io", Namespace: "a", Name: "x"},
		object.ID{Resource: "ingresses.config.example.com", Namespace: "a", Name: "x"})
	got := describe(strategy.Single(plantest.Draw(t, "", nil), profile))
	slices.Sort(got)
	if len(slices.Compact(got)) != 6 {
		t.Errorf("got %q", got)
	}
}

func TestShardsAgreeThoughTheyLearnDifferentThings(t *testing.T) {
	base := plantest.Draw(t, "", nil)
	var ids []object.ID
	for i := range 20 {
		ids = append(ids, object.ConfigMaps.ID("shop", fmt.Sprint("c", i)))
	}
	other := uses(append([]object.ID{ca}, ids...)...)
	other.Took = time.Minute
	shards := map[string]int64{}
	for _, c := range strategy.Single(base, other) {
		shards[c.String()] = c.Shard(3)
	}
	used := map[int64]bool{}
	for _, c := range strategy.Single(base, uses(ids...)) {
		used[c.Shard(3)] = true
		if c.Shard(3) != shards[c.String()] {
			t.Errorf("%s is in shard %d and in shard %d", c, c.Shard(3), shards[c.String()])
		}
	}
	if !maps.Equal(used, map[int64]bool{1: true, 2: true, 3: true}) {
		t.Errorf("the shards used are %v", used)
	}
}

func TestOnlyBriefFaultsAreCombined(t *testing.T) {
	single := strategy.Single(plantest.Draw(t, "", nil), uses(ca, object.Secrets.ID("shop", "key")))
	got := describe(strategy.Combined(single, 1))
	slices.Sort(got)
	want := []string{
		"late configmaps/shop/ca for 1s and late secrets/shop/key for 1s",
		"reorder configmaps/shop/ca, secrets/shop/key for 100ms", "reorder secrets/shop/key, configmaps/shop/ca for 100ms",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestACandidateReplacesTheScenariosFaultsAndPromises(t *testing.T) {
	base := plantest.Draw(t, "steps: [{run: x, outcome: succeeds}]\nfaults: [{rotate: a/b}]\nknownFailure: [converges]\nexpect: [{file: x, despiteFaults: true}]", nil)
	profile := uses(ca)
	profile.Sources = []object.ID{ca}
	p := strategy.Single(base, profile)[1].Plan(base)
	if len(p.Faults) != 1 || !p.Faults[0].Lasting() || p.Steps[0].Outcome != "" || p.KnownFailure != nil || p.Expect[0].DespiteFaults || !p.Judges["same-end"] {
		t.Errorf("got %+v", p.Scenario)
	}
	if !base.Expect[0].DespiteFaults {
		t.Error("the base was changed")
	}
}

func TestAPodsSpecGivesPlans(t *testing.T) {
	p := plantest.Draw(t, "", nil)
	web := object.ID{Resource: "deployments.apps", Namespace: "shop", Name: "web"}
	binding := object.ID{Resource: "rolebindings.rbac.authorization.k8s.io", Namespace: "shop", Name: "web"}
	events := []trace.Event{
		{Type: trace.Join, Program: "web/main", Role: plan.Operator, Object: web},
		{Type: trace.Uses, Verb: trace.UseRequired, Object: ca}, {Type: trace.Uses, Verb: trace.UseBinding, Object: binding},
		{Type: trace.Uses, Verb: trace.UseOptional, Object: object.Secrets.ID("shop", "never-made")},
	}
	for _, id := range []object.ID{web, ca, binding} {
		events = append(events, trace.Event{Type: trace.Change, Verb: "create", Object: id})
	}
	got := describe(strategy.Single(p, learn.From(p, nil, [][]trace.Event{events})))
	want := []string{
		"late deployments/shop/web for 4s", "late rolebindings/shop/web for 1s", "late configmaps/shop/ca for 1s", "kill web",
		"late rolebindings/shop/web for good", "late rolebindings/shop/web for 8s", "evict web",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyTheSkippingClockGetsFaultsOfMinutes(t *testing.T) {
	profile := uses(object.ConfigMaps.ID("shop", "ca"))
	for clock, want := range map[string][]time.Duration{"real": nil, "skip": {10 * time.Minute, time.Hour}} {
		base := plantest.Draw(t, "clock: "+clock+"\nsteps: [{run: x}]", nil)
		var got []time.Duration
		for _, c := range strategy.Single(base, profile) {
			p := c.Plan(base)
			length := p.Faults[0].Until.Then.Min
			if length < time.Minute {
				continue
			}
			got = append(got, length)
			if p.Steps[0].Timeout <= length || p.Timeout <= p.Steps[0].Timeout {
				t.Errorf("%s outlasts the gate's %s or the trial's %s", c, p.Steps[0].Timeout, p.Timeout)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("the %s clock gets %v; want %v", clock, got, want)
		}
	}
}
