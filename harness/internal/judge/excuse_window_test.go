package judge

import (
	"compress/gzip"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// recorded returns the plan and the saved trace on one side of an excuse's window, as explore would judge it.
func recorded(t *testing.T, name, side string) (*plan.Plan, []trace.Event) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	scenarios, err := scenario.Load("testdata/excuses/scenarios.yaml", nil)
	must(err)
	i := slices.IndexFunc(scenarios, func(s *scenario.Scenario) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("testdata/excuses has no scenario for %s", name)
	}
	p, err := plan.Draw(scenarios[i], 1)
	must(err)
	file, err := os.Open(fmt.Sprintf("testdata/excuses/%s.%s.jsonl.gz", name, side))
	must(err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	must(err)
	events, err := trace.Parse(file.Name(), unpacked)
	must(err)
	events[0].Explored = true
	return p, events
}

func TestEachExcuseRemovesAFalseAlarmAndHidesNothingOutsideItsWindow(t *testing.T) {
	for _, table := range []*[]excuse{&exitExcuses, &gateExcuses} {
		all := *table
		for i, e := range all {
			t.Run(e.name, func(t *testing.T) {
				inside := Trial(recorded(t, e.name, "inside"))
				if inside.Verdict != result.Pass || !slices.Contains(inside.Rules, e.name) {
					t.Errorf("inside the window: %s", summary(inside))
				}
				outside := Trial(recorded(t, e.name, "outside"))
				if outside.Verdict != result.Fail {
					t.Errorf("outside the window: %s", summary(outside))
				}
				*table = slices.Delete(slices.Clone(all), i, i+1)
				defer func() { *table = all }()
				unexcused := Trial(recorded(t, e.name, "inside"))
				if unexcused.Verdict != result.Fail {
					t.Errorf("without the excuse: %s", summary(unexcused))
				}
			})
		}
	}
}
