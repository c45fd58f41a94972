package explore

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/explore/life"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func explorerWithLog(t *testing.T, text string) *explorer {
	log, err := Options{Like: "-", Stdin: strings.NewReader(text)}.readLog(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return &explorer{log: log}
}

func TestOnlyTheTestsThatFailedInALogAreExplored(t *testing.T) {
	g := NewWithT(t)
	p := plantest.Draw(t, "steps: [{test: go test}]", nil)
	tests := []life.Life{{Plan: p.WithOneTest(0, "TestScale")}, {Plan: p.WithOneTest(0, "TestDelete")}}
	g.Expect(explorerWithLog(t, "--- FAIL: TestDelete (1s)").failedInLog(tests)).To(Equal(tests[1:]))
	g.Expect(explorerWithLog(t, "it failed").failedInLog(tests)).To(Equal(tests))
	g.Expect((&explorer{}).failedInLog(tests)).To(Equal(tests))
}

func TestACauseIsFollowedUpAlthoughASymptomHasConfirmedItsFinding(t *testing.T) {
	g := NewWithT(t)
	const vague, telling = "timed out waiting for the condition", `secrets "key" not found`
	e := explorerWithLog(t, vague+"\n"+telling)
	file := func(line string) *Entry {
		trial := judge.Judged{Plan: plantest.Draw(t, "faults: [{late: secrets/a/key}]", nil), Events: []trace.Event{{Type: trace.Log, Message: line}}}
		trial.Trial = result.Trial{Dir: line, Verdict: result.Fail, Findings: []result.Finding{{ID: "converges-1"}}}
		e.log.Review(&trial)
		entry := &Entry{Trial: trial.Trial}
		e.journal.Entries = append(e.journal.Entries, entry)
		return entry
	}
	claimed := func() *Entry {
		entry, _ := e.claim()
		return entry
	}
	e.memory = &Memory{Flaws: []result.Flaw{{Trial: file(vague).Trial}}}
	e.journal.Confirmed = Sightings([]string{"converges-1"}, nil)
	g.Expect(claimed()).To(BeNil())
	cause := file(telling)
	g.Expect(claimed()).To(BeIdenticalTo(cause))
	g.Expect(claimed()).To(BeNil(), "another worker has it")
}

func TestALeftoverInALogPutsTheLivesFirstThatDeleteSomething(t *testing.T) {
	g := NewWithT(t)
	e := explorerWithLog(t, `object is being deleted: pods "web" already exists`)
	g.Expect(e.isSuggested(life.Life{Name: life.Recreate})).To(BeTrue())
	g.Expect(e.isSuggested(life.Life{Name: life.Damage})).To(BeFalse())
	g.Expect(explorerWithLog(t, `pods "web" not found`).isSuggested(life.Life{Name: life.Recreate})).To(BeFalse())
}
