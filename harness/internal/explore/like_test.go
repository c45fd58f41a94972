package explore

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/explore/life"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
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

func TestALeftoverInALogPutsTheLivesFirstThatDeleteSomething(t *testing.T) {
	g := NewWithT(t)
	e := explorerWithLog(t, `object is being deleted: pods "web" already exists`)
	g.Expect(e.isSuggested(life.Life{Name: life.Recreate})).To(BeTrue())
	g.Expect(e.isSuggested(life.Life{Name: life.Damage})).To(BeFalse())
	g.Expect(explorerWithLog(t, `pods "web" not found`).isSuggested(life.Life{Name: life.Recreate})).To(BeFalse())
}
