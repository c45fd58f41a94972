package explore

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/explore/strategy"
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
	plans := j.Showing([]string{"converges-1"})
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
	if !slices.Equal(summary.Unconfirmed, []string{"late configmaps/default/b"}) || summary.Coverage[0] != want || len(summary.Untried) != 1 {
		t.Errorf("got %+v", summary)
	}
}

func TestAFailureThatComesAndGoesInSeveralPlansIsPointedOut(t *testing.T) {
	j := &Journal{}
	notes := func() []string {
		var summary result.Exploration
		j.Summarize(&summary)
		return summary.Notes
	}
	both := []string{"x", "y"}
	tried(j, "passes")
	j.Settle(tried(j, "a", both...), both, nil)
	if len(notes()) != 0 {
		t.Errorf("one plan gave %q", notes())
	}
	j.Settle(tried(j, "b", both...), both, nil)
	if len(notes()) != 1 || !strings.HasPrefix(notes()[0], "2 of 3 plans showed") {
		t.Errorf("two plans gave %q", notes())
	}
	j.Settle(tried(j, "c", both...), both, both)
	if len(notes()) != 0 {
		t.Errorf("a confirmed finding gave %q", notes())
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
