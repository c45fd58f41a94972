package strategy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/scenario"
)

func anOperatorsPlans(t *testing.T) []strategy.Candidate {
	profile := uses(ca, object.Secrets.ID("shop", "key"))
	profile.Webhooks = []string{"hook"}
	profile.Watches = []scenario.Watches{{Program: "op", Resource: "secrets"}}
	for _, watch := range profile.Watches {
		profile.Lively = append(profile.Lively, learn.Lively{Watch: watch})
	}
	for i := range 6 {
		profile.CRDs = append(profile.CRDs, fmt.Sprintf("kind%ds.example.com", i))
		profile.Writes = append(profile.Writes, scenario.Request{Program: "op", Verb: "create", Resource: "pods", Namespace: "shop", Name: fmt.Sprint("p", i)})
	}
	return strategy.Single(plantest.Draw(t, "clock: skip\noperators: [{name: op, run: x}]", nil), profile)
}

func TestEachKindAndDependencyComesBeforeASecondOfAny(t *testing.T) {
	all := anOperatorsPlans(t)
	taken := strategy.Order(all)
	if len(taken) != len(all) {
		t.Fatalf("%d of %d plans were taken", len(taken), len(all))
	}
	kinds := map[string]bool{}
	for _, c := range all {
		if !strings.HasSuffix(c.Kind, "for long") {
			kinds[c.Kind] = true
		}
	}
	for _, c := range taken[:len(kinds)] {
		delete(kinds, c.Kind)
	}
	if len(kinds) > 0 {
		t.Errorf("the first plans leave out %v: %q", kinds, describe(taken))
	}
	order := describe(taken)
	for _, pair := range [][2]string{
		{"late secrets/shop/key for 1s", "late configmaps/shop/ca for 8s"},
		{"lose create pods/shop/p5 by op", "unserved crd/kind1s.example.com for 1s"},
		{"unserved crd/kind5s.example.com for good", "late configmaps/shop/ca for 10m0s"},
	} {
		first := slices.Index(order, pair[0])
		if first < 0 || first > slices.Index(order, pair[1]) {
			t.Errorf("%s does not come before %s: %q", pair[0], pair[1], order)
		}
	}
}

func TestTheSampleComesFirst(t *testing.T) {
	own, made := object.Secrets.ID("system", "webhook"), object.Secrets.ID("shop", "password")
	profile := learn.Profile{Callers: []string{"op"}, Sample: []object.ID{made}}
	for _, id := range []object.ID{own, made} {
		profile.Writes = append(profile.Writes, scenario.Request{Program: "op", Verb: "create", Resource: id.Resource, Namespace: id.Namespace, Name: id.Name})
	}
	order := describe(strategy.Order(strategy.Single(plantest.Draw(t, "operators: [{name: op, run: x}]", nil), profile, "lose")))
	if !slices.Equal(order, []string{"lose create secrets/shop/password by op", "lose create secrets/system/webhook by op"}) {
		t.Errorf("got %q", order)
	}
}

func TestOnlyTakesWhatIsNamed(t *testing.T) {
	key := object.Secrets.ID("shop", "key")
	profile := uses(ca, key)
	profile.Users = map[object.ID][]string{ca: {"other"}, object.Secrets.ID("shop", ""): {"op"}}
	profile.Writes = []scenario.Request{{Program: "op", Verb: "create", Resource: "deployments.apps", Namespace: "shop", Name: "web"}}
	all := strategy.Single(plantest.Draw(t, "operators: [{name: op, run: x}, {name: other, run: x}]", nil), profile, "late", "lose")
	all = slices.DeleteFunc(all, func(c strategy.Candidate) bool { return c.Length > strategy.Brief })
	const lateCA, lateKey, lost = "late configmaps/shop/ca for 1s", "late secrets/shop/key for 1s", "lose create deployments/shop/web by op"
	for names, want := range map[string][]string{
		"op": {lateKey, lost}, "other": {lateCA}, "deploy": {lost}, "cm/shop/ca secrets": {lateCA, lateKey}, "op secrets/shop": {lateKey}, "cm/shop/x": nil,
	} {
		only, err := strategy.ParseOnly(strings.Fields(names), []string{"op", "other"}, object.NewCatalog(object.Builtin()))
		got := describe(slices.DeleteFunc(slices.Clone(all), func(c strategy.Candidate) bool { return !only.Takes(c) }))
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("--only %s takes %q, %v; want %q", names, got, err, want)
		}
	}
	_, err := strategy.ParseOnly([]string{"secrts"}, []string{"op"}, object.NewCatalog(object.Builtin()))
	if err == nil || !strings.Contains(err.Error(), `"secrts" is none of the programs (op)`) {
		t.Errorf("got %v", err)
	}
}
