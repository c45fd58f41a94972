package screen_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

func summary(result harness.Result) string {
	results, _ := printed(func(s *screen.Screen) { s.Summary(&result, "out", 2*time.Second) })
	return results
}

// explored returns the summary of an exploration, which by default has tried its one plan.
func explored(exploration harness.Exploration) string {
	if exploration.Coverage == nil {
		exploration.Coverage = []harness.Coverage{{Kind: "late", Planned: 1, Passed: 1}}
	}
	return summary(harness.Result{Run: &harness.RunInfo{}, Exploration: &exploration})
}

func TestTotals(t *testing.T) {
	known := hangs
	known.KnownFrom = "old.yaml"
	pass, fail, knownFail := trialWith(harness.Pass), trialWith(harness.Fail, hangs), trialWith(harness.Fail, known)
	run := &harness.RunInfo{Seed: 9}
	for want, result := range map[string]harness.Result{
		"0 passed, 1 failed":  {Planned: 1, Trials: []harness.Trial{fail}},
		"1 passed, 2 not run": {Planned: 3, Trials: []harness.Trial{pass}},
		"2 passed, 1 failed, 1 inconclusive, 1 could not be run": {
			Trials: []harness.Trial{trialWith(harness.Error), pass, trialWith(harness.Inconclusive), fail, pass},
		},
		"2 passed (1 with a known failure), 2 failed (1 with a known failure)": {
			Trials: []harness.Trial{pass, trialWith(harness.Pass, hangs), knownFail, trialWith(harness.Fail, known, silent)},
		},
		"1 run merged: 1 passed":  {Trials: []harness.Trial{pass}, Report: &harness.ReportInfo{Runs: 1}},
		"2 runs merged: 1 passed": {Trials: []harness.Trial{pass}, Report: &harness.ReportInfo{Runs: 2}, Exploration: &harness.Exploration{}},
		"1 finding from 2 plans with seed 9": {
			Run: run, Trials: []harness.Trial{fail, fail}, Exploration: &harness.Exploration{Flaws: []harness.Flaw{{Trial: fail}}},
		},
		"0 new findings and 1 known from 1 plan with seed 9": {
			Run: run, Trials: []harness.Trial{knownFail}, Exploration: &harness.Exploration{Flaws: []harness.Flaw{{Trial: knownFail}}},
			Known: []harness.KnownFinding{{Shown: true}, {}},
		},
		"the same came of it 1 of 2 times (1 passed, 1 failed)": {Trials: []harness.Trial{fail, pass}, Replay: &harness.ReplayInfo{CameBack: 1}},
		"shrunk to late ca":         {Shrunk: &harness.Flaw{Trial: harness.Trial{Faults: "late ca"}}},
		"shrunk to no fault at all": {Shrunk: &harness.Flaw{}},
	} {
		NewWithT(t).Expect(screen.Totals(&result)).To(Equal(want))
	}
}

func TestARunEndsWithOneLineThatPointsToItsPage(t *testing.T) {
	NewWithT(t).Expect(summary(harness.Result{Trials: []harness.Trial{trialWith(harness.Pass)}})).To(Equal("1 passed in 2.0s; see out/report.html\n"))
}

func TestCoverageCountsEachPlanInOneColumn(t *testing.T) {
	text := explored(harness.Exploration{Coverage: []harness.Coverage{{Kind: "late", Planned: 36, Passed: 15, Excused: 2, Screened: 8, Same: 9, Failed: 3, Inconclusive: 4}}})
	NewWithT(t).Expect(text).To(HavePrefix(`
covered  passed  excused  failed  inconclusive  screened  left out  untried
  late   5       2        3       4             8         9         5
`))
}

func TestAnExplorationWithNoPlanSaysWhyAndClaimsNoCoverage(t *testing.T) {
	text := explored(harness.Exploration{Coverage: []harness.Coverage{}, Doubts: []string{"nothing was read"}})
	NewWithT(t).Expect(text).To(HavePrefix("it is inconclusive, because:\n  nothing was read\n0 findings"))
}

func TestWhatWasLeftUntriedIsNeverRoundedAway(t *testing.T) {
	plans := func(untried int) []harness.PlanOutcome {
		return slices.Concat(slices.Repeat([]harness.PlanOutcome{{Outcome: "passed"}}, 300-untried), slices.Repeat([]harness.PlanOutcome{{Outcome: "untried"}}, untried))
	}
	for want, exploration := range map[string]harness.Exploration{
		"\nNo plan was left untried.\n":                                              {Plans: plans(0)},
		"\n1% of the plans with one fault were left untried (1 of 300)":              {Plans: plans(1), Untried: []string{"a", "a and b"}},
		"\nEvery plan with one fault was covered, and 1 of 10 pairs and orders were": {Plans: plans(0), Untried: []string{"a and b"}},
	} {
		exploration.Coverage = []harness.Coverage{{Kind: "late", Planned: 300}, {Kind: "pairs", Planned: 10}}
		NewWithT(t).Expect(explored(exploration)).To(ContainSubstring(want))
	}
}

func TestOnlyNewFindingsAreNumberedAndThoseThatEndAlikeAreLinked(t *testing.T) {
	flaw := func(name string, finding harness.Finding) harness.Flaw {
		return harness.Flaw{Summary: name, IDs: []string{finding.ID}, Trial: trialWith(harness.Fail, finding), Scenario: name + ".yaml", Plans: []string{"late " + name}}
	}
	known := hangs
	known.KnownFrom = "old.yaml"
	second := flaw("b", silent)
	second.Also = []harness.Flaw{{Scenario: "b2.yaml", CheckedIn: "test/b2.yaml", Plans: []string{"reject b"}}}
	NewWithT(t).Expect(explored(harness.Exploration{Flaws: []harness.Flaw{flaw("old", known), flaw("a", hangs), second, flaw("c", hangs)}})).To(ContainSubstring(`
finding 1: a
a.yaml showed with:
  late a
finding 2: b
b.yaml showed with:
  late b
test/b2.yaml showed with:
  reject b
finding 3: c
It ends as finding 1 does, so one fix may mend both.
c.yaml showed with:
`))
}

func TestALongListSaysHowMuchIsLeftOut(t *testing.T) {
	for count, rest := range map[int]string{8: "", 9: "  and 1 more\n"} {
		text := explored(harness.Exploration{Doubts: slices.Repeat([]string{"doubt"}, count)})
		NewWithT(t).Expect(text).To(ContainSubstring("not settled:\n" + strings.Repeat("  doubt\n", 8) + rest + "0 findings"))
	}
}

func TestAWarningNamesTheFirstOfItsPlans(t *testing.T) {
	exploration := &harness.Exploration{Warnings: []harness.Warning{
		{Finding: hangs, Plans: []string{"late a"}},
		{Finding: harness.Finding{ID: "same-end-3", Message: "it is slow"}, Plans: []string{"late b", "late c", "late d"}},
	}}
	NewWithT(t).Expect(screen.Warnings(exploration)).To(Equal([]string{
		"with late a: gate hangs  [converges-1]", "with late b and 2 more plans: it is slow  [same-end-3]",
	}))
}

func TestAKnownFindingIsCalledGoneOnlyAfterAWholeRun(t *testing.T) {
	for planned, heading := range map[int]string{1: "known, and no longer showing", 2: "known, and not seen in the part that was run"} {
		text := summary(harness.Result{Planned: planned, Trials: []harness.Trial{trialWith(harness.Pass)}, Known: []harness.KnownFinding{
			{ID: "explains-2", From: "b.yaml"}, {ID: "converges-1", From: "a.yaml", Shown: true, Message: "gate hangs"},
		}})
		NewWithT(t).Expect(text).To(HavePrefix("known, and still showing:\n  gate hangs  [converges-1, known from a.yaml]\n" + heading + ":\n  explains-2, known from b.yaml\n"))
	}
}

func TestAMergePlotsEvenOneFailureAndNamesWhatIsMissing(t *testing.T) {
	group := harness.Group{
		IDs: []string{"converges-1"}, Signature: []string{"gate hangs"}, Replay: "tardy replay night/s-seed1",
		History: []harness.Period{{Trials: 1000}, {Failures: 1, Trials: 1000}, {Failures: 5, Trials: 10}, {Failures: 10, Trials: 10}},
	}
	known := group
	known.Known = true
	text := summary(harness.Result{Report: &harness.ReportInfo{Groups: []harness.Group{group, known}, Missing: []string{"shard 2/2"}}})
	const lines = `0% of the failures.*\n  gate hangs\n  ids: converges-1\n  first seen .*  ▁▂▅█\n  smallest: tardy replay night/s-seed1\n`
	NewWithT(t).Expect(text).To(MatchRegexp("^" + lines + "KNOWN " + lines + "MISSING shard 2/2\n"))
}
