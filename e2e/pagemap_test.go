package e2e_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness"
)

const markup = "<img src=x>"

// wideExploration writes the result of an exploration with hundreds of plans. Its first flaw and its pool have the trace of a stored trial.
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
	for i := range 3 {
		explored.Plans = append(explored.Plans, harness.PlanOutcome{Faults: fmt.Sprint("lose create secrets/a/", i), Kind: "lost reply", Outcome: "passed", How: "pooled", Pool: "pools/1"})
	}
	explored.Plans = append(explored.Plans, harness.PlanOutcome{Faults: "lose create secrets/b", Kind: "lost reply", Outcome: "left out", How: "same", SameAs: "lose create secrets/a/0"})
	flake := harness.Finding{ID: "converges-9", Judge: "converges", Message: "the test fails"}
	explored.Flaws = append(explored.Flaws, harness.Flaw{
		IDs: []string{flake.ID}, Blame: &harness.Blame{Whose: "test", Why: "it does not wait"}, Summary: "The test fails. The flake is the test's: it does not wait.",
		Trial: add("test Sites: get one: hold create secrets", "life: test", "failed", harness.Trial{Verdict: harness.Fail, Findings: []harness.Finding{flake}}),
	})
	alike := strings.Repeat(`{"here": {"text": "get it"}, "clean": {"text": "get it"}},`, 10)
	// The numbers are those of events in the stored trace.
	Expect(json.Unmarshal(fmt.Appendf(nil, `{"program": "applier", "clean": "clean/1", "at": {"seq": 266, "text": "create -> 403"}, "advice": %[1]q,
		"missing": [{"text": "create it"}], "unlogged": {"text": "applied", "source": "operator.go:95"},
		"log": [{"seq": 267, "text": "attempt 1", "usual": true}, {"seq": 288, "text": %[1]q, "source": "operator.go:89", "telling": true}],
		"rows": [%[2]s
			{"here": {"seq": 266, "text": "create -> 403"}, "clean": {"text": %[1]q}, "differs": true, "departs": true}]}`, markup, alike), &explored.Flaws[0].Trial.Departure)).To(Succeed())
	Expect(json.Unmarshal(fmt.Appendf(nil, `{"log": %[1]q, "clues": [{"at": %[1]q, "plans": ["x"]}], "matches": [{"faults": "reject", "dir": %[2]q, "symptom": true,
		"again": "tardy replay elsewhere", "lines": [{"at": %[1]q, "log": %[1]q, "program": "applier", "trial": "attempt 2"}]}]}`, markup, explored.Flaws[0].Trial.Dir), &explored.Like)).To(Succeed())
	files := map[string]string{"result.json": string(must(json.Marshal(harness.Result{Format: 1, Planned: len(trials), Trials: trials, Exploration: explored})))}
	for _, name := range []string{"plan.yaml", "trace.jsonl"} {
		for _, dir := range []string{explored.Flaws[0].Trial.Dir, "pools/1"} {
			files[filepath.Join(dir, name)] = read(filepath.Join("testdata", "format-1", stored, name))
		}
	}
	return folder(files)
}

var _ = Describe("the page of an exploration with hundreds of plans", Label("page"), func() {
	var p page
	BeforeEach(func() { p = openPage(filepath.Join(do(root, "report", wideExploration()).out, "report.html"), "") })

	It("shows its flaws, lives, warnings, excuses, tests and pools", func() {
		Expect(p.value("document.title")).To(Equal("Exploration of wide · Tardy"))
		Expect(p.text(".box.fail")).To(MatchRegexp(`^op cannot copelifechange spec.size .*faultreject update secrets/a/0.*on the skipping clock only`))
		Expect(p.text(".box.fail + .box.fail")).To(And(ContainSubstring("secrets/a/1"), Not(ContainSubstring("skipping"))), "its clock never jumped")
		Expect(p.text(".box.inconclusive:not(.match)")).To(MatchRegexp(`it says nothing.*late secrets/a/1`))
		Expect(p.text("#groups")).To(MatchRegexp(`^install .*204 planslate object1 warned, 1 excused, 198 passedlost reply3 passed in a pool, 1 left out` +
			`change .*2 plansrejected write2 failedrecreate .*198 planslost reply198 untriedtest .*1 planSites: get one1 failed$`))
		p.do(chromedp.Click(chromedp.CSS(".chip[value=excused]")))
		Expect(p.text(".filtered")).To(HavePrefix("Showing 1 of 405 plans: excused"))
		Expect(p.text("#groups ul")).To(Equal("~late secrets/a/0 · excusedthe gate named the secret"))
		Expect(p.fits()).To(BeTrue())
		Expect(p.text(".box.fail + .box.fail + .box.fail")).To(MatchRegexp(`^The test fails.testSites: get onefaulthold create secrets.*whose flakeThe test's: it does not wait`))
		p.do(chromedp.Click(chromedp.CSS(".filtered button")), chromedp.SendKeys(chromedp.CSS("#map input"), "secrets/b"))
		Expect(p.text("#groups ul")).To(HaveSuffix("left outthe same as lose create secrets/a/0"))
		p.do(chromedp.Click(chromedp.CSS(".filtered button")), chromedp.Click(chromedp.CSS(".chip[value='passed in a pool']")))
		p.follow("#groups a")
		Expect(p.text("main")).To(MatchRegexp(`^pool wide: 3 plans screened in one trial.*secrets/a/2.*Waterfall`))
	})

	It("gets from a flaw to the two runs in one click, and to the line in the program's log in another", func() {
		Expect(p.text(".box.fail")).To(And(ContainSubstring("its log0.00soperator.go:89 "+markup+"never logsoperator.go:95 appliedusual fix"+markup), Not(ContainSubstring("attempt 1"))))
		p.follow(".box.fail h3 a")
		Expect(p.text(".sides summary")).To(Equal("8 rows with nothing unusual"))
		Expect(p.text(".departs")).To(Equal("0.00screate -> 4030.00s" + markup))
		Expect(p.value(`[...document.querySelector(".departs").children].map((side) => side.getBoundingClientRect().x > 600).join()`)).To(Equal("false,true"))
		Expect(p.fits()).To(BeTrue())
		p.follow(".log .telling a")
		Expect(p.value("document.title + document.images.length")).To(MatchRegexp(`^Log of applier · FAIL wide: .*Tardy0$`))
		Expect(p.text("[aria-selected=true]")).To(ContainSubstring("operator.go:89] attempt 2: cannot apply"))
		Expect(p.value(`String(document.querySelector("[aria-selected=true]").getBoundingClientRect().bottom < innerHeight)`)).To(Equal("true"))
		p.back()
		p.follow(".departs a")
		Expect(p.text("#details")).To(ContainSubstring("create rolebindings/demo/console -> 403"))
	})

	It("shows a matched log beside the trial's, as text, and says what that proves", func() {
		Expect(p.text("main")).To(ContainSubstring("1 possible cause of " + markup + "These give the log's message"))
		Expect(p.text(".paired")).To(Equal(markup + " " + markup + "applier attempt 2"))
		Expect(p.value("String(document.images.length)")).To(Equal("0"))
		p.follow(".match h3 a")
		Expect(p.text(".paired")).To(ContainSubstring("attempt 2"))
	})

	It("comes back from a trial with its filter, its open list and its place", func() {
		p.do(chromedp.SendKeys(chromedp.CSS("#map input"), "late secrets/a/1"), chromedp.Click(chromedp.CSS(".group summary")))
		const link = ".group li:nth-child(90) a"
		p.do(chromedp.Focus(chromedp.CSS(link)))
		view := func() []string { return []string{p.text("#map"), p.value("String(scrollY)"), p.text("a:focus")} }
		before := view()
		Expect(before[0]).To(ContainSubstring("Showing 111 of 405 plans"))
		Expect(before[1]).NotTo(Equal("0"))
		p.follow(link)
		Expect(p.value("document.title")).To(Equal("PASS wide: " + before[2] + " · Tardy"))
		p.back()
		Expect(view()).To(Equal(before))
	})
})
