package screen_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

var (
	hangs  = harness.Finding{ID: "converges-1", Judge: "converges", Message: "gate hangs"}
	silent = harness.Finding{ID: "explains-2", Judge: "explains", Message: "gate says nothing\nof the CA"}
)

func trialWith(verdict harness.Verdict, findings ...harness.Finding) harness.Trial {
	return harness.Trial{
		Scenario: "late-ca", Seed: 7, Verdict: verdict, DurationMs: 1500, Findings: findings, Dir: "late-ca-seed7", Again: "tardy run s.yaml --seed 7",
		Timeline: []harness.Moment{{AtMs: 250, Text: "the CA is late"}},
	}
}

func shown(trial harness.Trial, verbose bool) string {
	results, _ := printed(func(s *screen.Screen) { s.Trial(trial, "out", verbose) })
	return results
}

func TestAFailureSaysWhatHappenedAndHowToRunItAgain(t *testing.T) {
	NewWithT(t).Expect(shown(trialWith(harness.Fail, hangs, silent), false)).To(Equal(`FAIL late-ca  seed 7  1.5s
  0.25s  the CA is late
  converges  gate hangs  [converges-1]
  explains   gate says nothing
      of the CA  [explains-2]
  files: out/late-ca-seed7
  again: tardy run s.yaml --seed 7
`))
}

func TestAPassIsOneLineUnlessVerbose(t *testing.T) {
	g := NewWithT(t)
	g.Expect(shown(trialWith(harness.Pass), false)).To(Equal("PASS late-ca  seed 7  1.5s\n"))
	g.Expect(shown(trialWith(harness.Pass), true)).To(And(ContainSubstring("the CA is late"), ContainSubstring("again:")))
}

func TestAPassStillShowsWhatWasLetThrough(t *testing.T) {
	trial := trialWith(harness.Pass, hangs)
	trial.Warnings = []harness.Finding{{ID: "same-end-3", Message: "it recovers late"}}
	trial.Notes = []string{"op was restarted"}
	NewWithT(t).Expect(shown(trial, false)).To(Equal(`PASS late-ca  seed 7  1.5s
  known: gate hangs  [converges-1]
  warning: it recovers late  [same-end-3]
  note: op was restarted
`))
}

func TestReasonsAreGivenButForAnErrorWhichTheRunEndsWith(t *testing.T) {
	for verdict, isGiven := range map[harness.Verdict]bool{harness.Inconclusive: true, harness.Error: false} {
		trial := trialWith(verdict)
		trial.Reasons = []string{"no luck"}
		text := shown(trial, false)
		if !strings.HasPrefix(text, strings.ToUpper(string(verdict))) || strings.Contains(text, "why: no luck") != isGiven {
			t.Errorf("got %s", text)
		}
	}
}

func TestAnObjectThatDiffersInManyFieldsGetsOneLine(t *testing.T) {
	differs := func(object string) harness.Finding {
		return harness.Finding{Judge: "same-end", Rule: "differs", Object: object, Message: object + " differs"}
	}
	text := shown(trialWith(harness.Fail, differs("a"), differs("b"), differs("a")), false)
	NewWithT(t).Expect(text).To(ContainSubstring("  same-end  a differs; and 1 more field  []\n  same-end  b differs  []\n  files:"))
}

func TestAFlawSaysHowSureItIsAndWhereItsScenarioIs(t *testing.T) {
	trial := trialWith(harness.Fail, hangs)
	trial.Faults = "late configmaps/default/ca"
	for _, test := range []struct {
		flaw harness.Flaw
		want string
	}{
		{harness.Flaw{Summary: "gate needs the CA"}, "FAIL late-ca  late configmaps/default/ca  1.5s\n  gate needs the CA\n"},
		{harness.Flaw{}, "[converges-1]\n  files: out/late-ca-seed7\n  again:"},
		{harness.Flaw{Runs: 5, Showed: 4}, "note: it showed in 4 of 5 runs\n"},
		{harness.Flaw{ConfirmedOn: []string{"skip"}, Trial: harness.Trial{ClockMs: 9000}}, "note: it was confirmed on the skipping clock only\n"},
		{harness.Flaw{ConfirmedOn: []string{"skip"}, Trial: harness.Trial{ClockMs: 2000}}, "[converges-1]\n  files:"},
		{harness.Flaw{Runs: 2, Showed: 2, ConfirmedOn: []string{"skip", "real"}}, "2 of 2 runs; it was confirmed on both the skipping and the real clock\n"},
		{harness.Flaw{Scenario: "scenarios/ca.yaml"}, "seed7\n  scenario to check in: out/scenarios/ca.yaml\n  again:"},
		{harness.Flaw{Scenario: "scenarios/ca.yaml", CheckedIn: "test/ca.yaml"}, "seed7\n  scenario that is checked in: test/ca.yaml\n  again:"},
	} {
		trial.ClockMs = test.flaw.Trial.ClockMs
		test.flaw.Trial = trial
		results, _ := printed(func(s *screen.Screen) { s.Flaw(test.flaw, "out") })
		NewWithT(t).Expect(results).To(ContainSubstring(test.want))
	}
}

func TestAReplayIsShownOnlyIfItEndsInANewWay(t *testing.T) {
	reworded := hangs
	reworded.Message = "gate still hangs"
	results, _ := printed(func(s *screen.Screen) {
		for _, trial := range []harness.Trial{
			trialWith(harness.Fail, hangs), trialWith(harness.Pass), trialWith(harness.Fail, reworded),
			trialWith(harness.Fail, silent), trialWith(harness.Pass), trialWith(harness.Inconclusive),
		} {
			s.Replayed(trial, "out")
		}
	})
	NewWithT(t).Expect(results).To(MatchRegexp(`^FAIL .*\n(  .*\n)+PASS .*\n(  .*\n)+FAIL .*\n.*\n  explains .*\n(  .*\n)+INCONCLUSIVE .*\n(  .*\n)+$`))
}
