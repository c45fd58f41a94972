package explore

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/scenario"
)

func tried(j *Journal, name string, ids ...string) *Entry {
	c := strategy.Candidate{Kind: "late object", Faults: []scenario.Fault{{Late: &scenario.Target{Object: "configmaps/default/" + name}}}}
	entry := &Entry{Candidate: c, Trial: result.Trial{Verdict: result.Pass}}
	for _, id := range ids {
		entry.Trial.Verdict = result.Fail
		entry.Trial.Findings = append(entry.Trial.Findings, result.Finding{ID: id})
	}
	j.Planned = append(j.Planned, c)
	j.Add(entry)
	return entry
}

func mustClaim(t *testing.T, j *Journal, want *Entry, wantIDs ...string) {
	t.Helper()
	entry, ids := j.Claim()
	if entry != want || !slices.Equal(ids, wantIDs) {
		t.Fatalf("claimed %v of %+v; want %v of %+v", ids, entry, wantIDs, want)
	}
}

func TestAFindingDoesNotHideUnderAnother(t *testing.T) {
	j := &Journal{}
	lesser := tried(j, "a", "explains-1")
	both := tried(j, "b", "converges-1", "explains-1")
	tried(j, "c", "converges-1")
	mustClaim(t, j, lesser, "explains-1")
	mustClaim(t, j, both, "converges-1")
	mustClaim(t, j, nil)
	plans := plansOf(j.Showing([]Sighting{{ID: "converges-1"}}))
	if !slices.Equal(plans, []string{"late configmaps/default/b", "late configmaps/default/c"}) {
		t.Errorf("it shows in %q", plans)
	}
}

func TestAnotherPlanMayConfirmWhatOneDidNot(t *testing.T) {
	j := &Journal{}
	first := tried(j, "a", "x")
	second := tried(j, "b", "x")
	mustClaim(t, j, first, "x")
	j.Settle(first, []string{"x"}, nil)
	mustClaim(t, j, second, "x")
	j.Settle(second, []string{"x"}, []string{"x"})
	mustClaim(t, j, nil)
	if j.Trials()[1].Verdict != result.Fail {
		t.Errorf("got %+v", j.Trials())
	}
}

func TestAFailureCountsOnlyOnceItIsConfirmed(t *testing.T) {
	j := &Journal{}
	refuted := tried(j, "a", "x")
	tried(j, "b", "y")
	tried(j, "c")
	j.Planned = append(j.Planned, strategy.Candidate{Kind: "late object", Faults: []scenario.Fault{{Rotate: "default/tls"}}})
	j.Settle(refuted, []string{"x"}, nil)
	var summary result.Exploration
	j.Summarize(&summary)
	want := result.Coverage{Kind: "late object", Planned: 4, Passed: 1, Inconclusive: 2}
	if !slices.Equal(summary.Unconfirmed, []string{"late configmaps/default/a", "late configmaps/default/b"}) || summary.Coverage[0] != want || len(summary.Untried) != 1 {
		t.Errorf("got %+v", summary)
	}
}

func verdictOf(j *Journal) result.Verdict {
	var summary result.Exploration
	j.Summarize(&summary)
	return (&result.Result{Trials: j.Trials(), Exploration: &summary}).Verdict()
}

func TestAnExplorationThatHasShownTooLittleIsInconclusive(t *testing.T) {
	doubted := func(j *Journal, name, rule string) {
		entry := tried(j, name)
		entry.Trial.Verdict = result.Inconclusive
		entry.Trial.Rules = []string{rule}
	}
	passes := func(j *Journal, count int) {
		for i := range count {
			tried(j, fmt.Sprint(i))
		}
	}
	for name, c := range map[string]struct {
		fill func(*Journal)
		want result.Verdict
	}{
		"nothing to try":            {func(*Journal) {}, result.Inconclusive},
		"no fault fired":            {func(j *Journal) { doubted(j, "a", "never-missed") }, result.Inconclusive},
		"half never fired":          {func(j *Journal) { passes(j, 1); doubted(j, "a", "never-missed") }, result.Pass},
		"a quarter timed out":       {func(j *Journal) { passes(j, 3); doubted(j, "a", "trial-timeout") }, result.Pass},
		"a third timed out":         {func(j *Journal) { passes(j, 2); doubted(j, "a", "trial-timeout") }, result.Inconclusive},
		"a failure never came back": {func(j *Journal) { passes(j, 9); j.Settle(tried(j, "a", "x"), []string{"x"}, nil) }, result.Inconclusive},
		"another plan confirmed it": {func(j *Journal) {
			j.Settle(tried(j, "a", "x"), []string{"x"}, nil)
			j.Settle(tried(j, "b", "x"), []string{"x"}, []string{"x"})
		}, result.Fail},
	} {
		j := &Journal{}
		c.fill(j)
		if verdictOf(j) != c.want {
			t.Errorf("%s: got %s", name, verdictOf(j))
		}
	}
}

func TestTheSameSymptomUnderAnotherFamilyIsAnotherFlaw(t *testing.T) {
	j := &Journal{}
	first := tried(j, "a", "x")
	j.Settle(first, []string{"x"}, []string{"x"})
	tried(j, "b", "x")
	mustClaim(t, j, nil)
	killed := &Entry{Candidate: strategy.Candidate{Faults: []scenario.Fault{{Kill: "op"}}}, Trial: first.Trial}
	j.Add(killed)
	mustClaim(t, j, killed, "x")
}

func TestAScenarioGetsTheSeedsThatItsRateNeeds(t *testing.T) {
	for showed, want := range map[int]int{10: 0, 9: 5, 5: 12, 1: mostSeeds} {
		if seedsFor(showed, 10) != want {
			t.Errorf("%d of 10 gives %d seeds; want %d", showed, seedsFor(showed, 10), want)
		}
	}
}

func TestAScenarioLeavesOutAnotherJudgesUnsteadyFinding(t *testing.T) {
	counted := tally{plan: plantest.Draw(t, "", nil), runs: 10, showed: 10, seen: map[string]int{"converges-1": 10, "restarts-2": 10, "explains-3": 4}}
	p := counted.scenario([]string{"converges-1"})
	on, isSet := p.Judges["explains"]
	if !slices.Equal(p.KnownFailure, []string{"converges-1", "restarts-2"}) || on || !isSet || p.Seeds != 0 {
		t.Errorf("got %v, %v and %d seeds", p.KnownFailure, p.Judges, p.Seeds)
	}
}

func TestAStarvedPlanIsRunAgain(t *testing.T) {
	j := &Journal{}
	tried(j, "a")
	starved := tried(j, "b").Candidate
	j.Add(&Entry{Candidate: starved, Trial: result.Trial{Verdict: result.Inconclusive, Starved: true}})
	undecided := tried(j, "c", "x")
	mustClaim(t, j, undecided, "x")
	j.Postpone(undecided, []string{"x"})
	mustClaim(t, j, nil)
	postponed := j.Postponed(j.Planned)
	if len(j.Entries) != 3 || !reflect.DeepEqual(postponed, j.Planned[1:]) || len(j.Survived()) != 1 {
		t.Errorf("postponed %v of %d; %v survived", postponed, len(j.Entries), j.Survived())
	}
}
