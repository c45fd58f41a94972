package e2e_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness"
)

// wideExploration writes the result of an exploration with hundreds of plans. Its first flaw has the trace of a stored trial.
func wideExploration() string {
	GinkgoHelper()
	const stored = "unserved-authorization-api-seed7"
	explored := &harness.Exploration{Notes: []string{"late secrets/a/0: the gate named the secret"}}
	var trials []harness.Trial
	add := func(faults, kind, outcome string, t harness.Trial) harness.Trial {
		explored.Plans = append(explored.Plans, harness.PlanOutcome{Faults: faults, Kind: kind, Dependency: "secrets/a", Outcome: outcome})
		t.Scenario, t.Faults, t.Dir, t.Findings = "wide", faults, fmt.Sprint("plans/", len(trials)), append([]harness.Finding{}, t.Findings...)
		if t.Verdict != "" {
			trials = append(trials, t)
		}
		return t
	}
	add("late secrets/a/0", "late object", "excused", harness.Trial{Verdict: harness.Pass, Excused: true})
	warning := harness.Finding{ID: "explains-1", Judge: "explains", Message: "it says nothing"}
	add("late secrets/a/1", "late object", "passed", harness.Trial{Verdict: harness.Pass, Warnings: []harness.Finding{warning}})
	explored.Warn(warning, "late secrets/a/1")
	for i := 2; i < 200; i++ {
		add(fmt.Sprint("late secrets/a/", i), "late object", "passed", harness.Trial{Verdict: harness.Pass})
		add(fmt.Sprint("recreate at once: lose create secrets/a/", i), "life: recreate", "untried", harness.Trial{})
	}
	for i, clockMs := range []int64{600_000, 1100} {
		finding := harness.Finding{ID: fmt.Sprint("converges-", i), Judge: "converges", Message: "it hangs"}
		t := add(fmt.Sprint("change spec.size: reject update secrets/a/", i), "life: change", "failed",
			harness.Trial{Verdict: harness.Fail, DurationMs: 1000, ClockMs: clockMs, Findings: []harness.Finding{finding}})
		explored.Flaws = append(explored.Flaws, harness.Flaw{IDs: []string{finding.ID}, Trial: t, ConfirmedOn: []string{"skip"}, Summary: `In the life "change spec.size", op cannot cope`})
	}
	files := map[string]string{"result.json": string(must(json.Marshal(harness.Result{Format: 1, Planned: len(trials), Trials: trials, Exploration: explored})))}
	for _, name := range []string{"plan.yaml", "trace.jsonl"} {
		files[filepath.Join(explored.Flaws[0].Trial.Dir, name)] = read(filepath.Join("testdata", "format-1", stored, name))
	}
	return folder(files)
}

var _ = Describe("the page of an exploration with hundreds of plans", Label("page"), func() {
	var p page
	BeforeEach(func() { p = openPage(filepath.Join(do(root, "report", wideExploration()).out, "report.html"), "") })

	It("shows its flaws, lives, warnings and excuses", func() {
		Expect(p.value("document.title")).To(Equal("Exploration of wide · Tardy"))
		Expect(p.text(".box.fail")).To(MatchRegexp(`^op cannot copelifechange spec.size .*faultreject update secrets/a/0.*on the skipping clock only`))
		Expect(p.text(".box.fail + .box.fail")).To(And(ContainSubstring("secrets/a/1"), Not(ContainSubstring("skipping"))), "its clock never jumped")
		Expect(p.text(".box.inconclusive")).To(MatchRegexp(`it says nothing.*late secrets/a/1`))
		Expect(p.text("#groups")).To(MatchRegexp(`^install .*200 planslate object1 warned, 1 excused, 198 passed` +
			`change .*2 plansrejected write2 failedrecreate .*198 planslost reply198 untried$`))
		p.do(chromedp.Click(chromedp.CSS(".chip[value=excused]")))
		Expect(p.text(".filtered")).To(HavePrefix("Showing 1 of 400 plans: excused"))
		Expect(p.text("#groups ul")).To(Equal("~late secrets/a/0 · excusedthe gate named the secret"))
		Expect(p.fits()).To(BeTrue())
	})

	It("comes back from a trial with its filter, its open list and its place", func() {
		p.do(chromedp.SendKeys(chromedp.CSS("#map input"), "late secrets/a/1"), chromedp.Click(chromedp.CSS(".group summary")))
		const link = ".group li:nth-child(90) a"
		p.do(chromedp.Focus(chromedp.CSS(link)))
		view := func() []string { return []string{p.text("#map"), p.value("String(scrollY)"), p.text("a:focus")} }
		before := view()
		Expect(before[0]).To(ContainSubstring("Showing 111 of 400 plans"))
		Expect(before[1]).NotTo(Equal("0"))
		p.follow(link)
		Expect(p.value("document.title")).To(Equal("PASS wide: " + before[2] + " · Tardy"))
		p.back()
		Expect(view()).To(Equal(before))
	})
})
