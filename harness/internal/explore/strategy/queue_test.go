package strategy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/scenario"
)

// drain takes all the plans. Those whose description has the word make the programs do something new.
func drain(candidates []strategy.Candidate, word string) []strategy.Candidate {
	var taken []strategy.Candidate
	queue := strategy.NewQueue(candidates, func(pair strategy.Candidate) bool { return !slices.ContainsFunc(taken, pair.HasSameParts) })
	for queue.Len() > 0 {
		c, _ := queue.Next()
		taken = append(taken, c)
		queue.Ended(c, strings.Contains(c.String(), word), true)
	}
	return taken
}

func anOperatorsPlans(t *testing.T) []strategy.Candidate {
	profile := uses(ca, object.Secrets.ID("shop", "key"))
	profile.Webhooks = []string{"hook"}
	profile.Watches = []scenario.Watches{{Program: "op", Resource: "secrets"}}
	profile.Lively = profile.Watches
	for i := range 6 {
		profile.CRDs = append(profile.CRDs, fmt.Sprintf("kind%ds.example.com", i))
		profile.Writes = append(profile.Writes, scenario.Request{Program: "op", Verb: "create", Resource: "pods", Namespace: "shop", Name: fmt.Sprint("p", i)})
	}
	return strategy.Single(plantest.Draw(t, "clock: skip\noperators: [{name: op, run: x}]", nil), profile)
}

func TestEachKindAndDependencyComesBeforeASecondOfAny(t *testing.T) {
	all := anOperatorsPlans(t)
	taken := drain(all, "nothing")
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

func TestWhatShowedSomethingNewIsFavouredAndPaired(t *testing.T) {
	const last = "lose create pods/shop/p5 by op"
	all := anOperatorsPlans(t)
	taken := drain(all, "lose")
	if slices.Index(describe(taken), last) >= slices.Index(describe(drain(all, "nothing")), last) {
		t.Errorf("lost replies come no sooner: %q", describe(taken))
	}
	i := slices.IndexFunc(taken, func(c strategy.Candidate) bool { return len(c.Parts) > 0 })
	if i < 0 || !slices.ContainsFunc(strategy.Combined(all, 1), taken[i].HasSameParts) {
		t.Errorf("no pair comes early: %q", describe(taken))
	}
}
