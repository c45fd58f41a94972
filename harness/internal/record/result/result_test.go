package result_test

import (
	"testing"

	"github.com/tardy/tardy/harness/internal/record/result"
)

func TestAnExplorationThatOnlyScreenedHasTriedSomething(t *testing.T) {
	for pools, want := range map[int]result.Verdict{0: result.Inconclusive, 1: result.Pass} {
		r := result.Result{Exploration: &result.Exploration{Pools: pools, Untried: []string{"late configmaps/default/a"}}}
		if r.Verdict() != want {
			t.Errorf("with %d pools the verdict is %s; want %s", pools, r.Verdict(), want)
		}
	}
}
