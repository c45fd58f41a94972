package screen_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

// longFailure has 20 moments, a second apart, and departs at the eleventh.
func longFailure(g Gomega) harness.Trial {
	trial := trialWith(harness.Fail, hangs, silent)
	trial.Timeline = nil
	for i := range int64(20) {
		trial.Timeline = append(trial.Timeline, harness.Moment{AtMs: 1000 * i, Text: fmt.Sprint("moment ", i)})
	}
	trial.Notes = []string{"op was restarted"}
	g.Expect(json.Unmarshal([]byte(`{"program": "op", "at": {"atMs": 10000, "text": "get ca -> 404"}, "missing": [{"text": "create a"}],
		"log": [{"text": "starting"}, {"text": "no ca\u001b[2J", "source": "op.go:7", "times": 2, "telling": true}], "advice": "Watch it."}`), &trial.Departure)).To(Succeed())
	return trial
}

func TestAFailureWithACauseFitsInto15Lines(t *testing.T) {
	g := NewWithT(t)
	g.Expect(shown(longFailure(g), false)).To(Equal(`FAIL late-ca  seed 7  1.5s  (15 more lines in report.html)
  8.00s  moment 8
  9.00s  moment 9
  10.00s  moment 10
  11.00s  moment 11
  12.00s  moment 12
  13.00s  moment 13
  converges  gate hangs  [converges-1]
  explains   gate says nothing of the CA  [explains-2]
  departs: at 10.00s, op: get ca -> 404
  never: create a
  logs: op.go:7: no ca\x1b[2J (2 times)
  usual fix: Watch it.
  files: out/late-ca-seed7
  again: tardy run s.yaml --seed 7
`))
	g.Expect(shown(longFailure(g), true)).To(And(ContainSubstring("moment 0\n"), ContainSubstring("moment 19\n"), ContainSubstring("restarted")))
}

func TestAFlawKeepsItsCauseAndWhatToDoNext(t *testing.T) {
	g := NewWithT(t)
	flaw := harness.Flaw{Trial: longFailure(g), Summary: "op needs the CA", Scenario: "ca.yaml", Runs: 10, Showed: 10}
	flaw.Trial.Again = "tardy replay out/late-ca-seed7"
	flaw.Trial.Notes = append(flaw.Trial.Notes, "add sameEnd: {}")
	for range 20 {
		flaw.Trial.Findings = append(flaw.Trial.Findings, hangs)
	}
	text, _ := printed(func(s *screen.Screen) { s.Flaw(flaw, "out") })
	g.Expect(strings.Count(text, "\n")).To(Equal(15))
	g.Expect(text).To(MatchRegexp(`(?s)needs the CA.*gate hangs.*departs:.*usual fix:.*sameEnd.*10 of 10 runs\n  scenario to check in.*again:`))
}
