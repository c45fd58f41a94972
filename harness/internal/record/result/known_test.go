package result_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/record/result"
)

func TestAKnownFailureIsFixedOnlyIfNoSeedShowsIt(t *testing.T) {
	shown := result.Trial{Scenario: "a", Seed: 2, Verdict: result.Pass, Known: &result.Known{Shown: []string{"converges"}}}
	absent := result.Trial{Scenario: "a", Verdict: result.Fail, Known: &result.Known{Absent: []string{"converges"}}}
	elsewhere := result.Trial{Scenario: "b", Verdict: result.Fail, Known: absent.Known}
	otherFinding := result.Trial{Scenario: "a", Verdict: result.Fail}
	trials := []result.Trial{absent, shown, elsewhere, otherFinding}
	changed := result.SettleKnown(trials)
	if !slices.Equal(changed, []int{0}) || trials[0].Verdict != result.Pass || !strings.Contains(trials[0].Reasons[0], "seed 2") {
		t.Errorf("changed %v, to %+v", changed, trials)
	}
}

func TestAnUnconfirmedFailureIsNoPass(t *testing.T) {
	r := result.Result{Trials: []result.Trial{{Faults: "late x", Verdict: result.Inconclusive}}, Exploration: &result.Exploration{}}
	if r.Verdict() != result.Pass {
		t.Errorf("a plan that never fired gives %s", r.Verdict())
	}
	r.Exploration.Unconfirmed = []string{"late x"}
	if r.Verdict() != result.Inconclusive {
		t.Errorf("an unconfirmed failure gives %s", r.Verdict())
	}
}

func TestANewerFormatIsToldFromDamage(t *testing.T) {
	for content, newer := range map[string]bool{`{"format": 99, "trials": []}`: true, `{"format": 1, "tri`: false} {
		path := filepath.Join(t.TempDir(), result.File)
		err := os.WriteFile(path, []byte(content), 0o644)
		if err != nil {
			t.Fatal(err)
		}
		_, err = result.Read(path)
		if !input.IsError(err) || errors.As(err, &result.NewerFormatError{}) != newer {
			t.Errorf("%s gives %v", content, err)
		}
	}
}
