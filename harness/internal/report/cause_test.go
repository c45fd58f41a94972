package report_test

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/report"
)

func TestJUnitGivesAPlanTheCauseOfItsFlaw(t *testing.T) {
	g := NewWithT(t)
	plan := func(id, under string) result.Trial {
		return result.Trial{Scenario: "s", Verdict: result.Fail, Faults: id + under, Under: []string{under}, Findings: []result.Finding{{ID: id}}}
	}
	flaw := result.Flaw{IDs: []string{"a"}, Trial: plan("a", "absence ca")}
	flaw.Trial.Departure = &result.Departure{Program: "op", At: result.Act{Text: "get <ca> -> 404"}}
	out, err := result.Open(t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(report.Save(out, &result.Result{
		Format: result.Format, Exploration: &result.Exploration{Flaws: []result.Flaw{flaw}},
		Trials: []result.Trial{plan("a", "absence ca"), plan("b", "absence ca"), plan("a", "lag ca")},
	})).To(Succeed())
	written, err := os.ReadFile(out.Path(result.JUnitFile))
	g.Expect(err).NotTo(HaveOccurred())
	cause := ContainSubstring("departs: at 0.00s, op: get &lt;ca&gt; -&gt; 404")
	g.Expect(strings.Split(string(written), "<testcase ")[1:]).To(HaveExactElements(cause, Not(cause), Not(cause)))
}
