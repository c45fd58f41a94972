package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/record/result"
)

func TestWhatARunLacks(t *testing.T) {
	passed := result.Trial{Verdict: result.Pass}
	broken := result.Trial{Verdict: result.Error}
	for want, r := range map[string]result.Result{
		"": {Planned: 1, Trials: []result.Trial{broken}},
		"the run stopped at an error, with 1 trial not run": {Planned: 2, Trials: []result.Trial{broken}},
		"the run did not finish: 1 of 2 trials ran":         {Planned: 2, Trials: []result.Trial{passed}},
		"the exploration was cut short after 1 plan":        {Planned: 1, Trials: []result.Trial{passed}, Exploration: &result.Exploration{}},
	} {
		r.Run = &result.Run{}
		got := strings.Join(gaps(&r), "")
		if got != want {
			t.Errorf("got %q; want %q", got, want)
		}
	}
}

func TestTrialsWithOtherVariablesAreNotPooled(t *testing.T) {
	flawed := result.Trial{Scenario: "s", Verdict: result.Fail, Vars: map[string]string{"build": "flawed"}, Findings: []result.Finding{{ID: "x"}}}
	fixed := result.Trial{Scenario: "s", Verdict: result.Pass, Vars: map[string]string{"build": "fixed"}}
	groups := group([]result.Trial{flawed, fixed, fixed})
	if len(groups) != 1 || !strings.Contains(groups[0].Frequency(), "1 in 1 trial of s with build=flawed; a rate of 100%") {
		t.Errorf("got %+v", groups)
	}
}

func TestJUnitShowsAKnownFailureAndRepeatsNoName(t *testing.T) {
	plain := result.Trial{Scenario: "s", Seed: 1, Verdict: result.Pass, Cluster: "kind", Kubernetes: "1.37.0", Vars: map[string]string{"a": "b"}}
	known := plain
	known.Findings = []result.Finding{{ID: "converges-1", Message: "it hangs"}}
	var written strings.Builder
	err := writeJUnit(&written, &result.Result{Trials: []result.Trial{plain, known}})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`name="s seed 1 [kind 1.37.0 a=b]"`, `a=b] #2"`, `skipped="1"`, `<skipped message="known failure: it hangs  [converges-1]"`} {
		if !strings.Contains(written.String(), want) {
			t.Errorf("there is no %s in %s", want, written.String())
		}
	}
}

func TestALaterNightTakesNoFailureBack(t *testing.T) {
	var dirs []string
	for i, verdict := range []result.Verdict{result.Fail, result.Pass} {
		trial := result.Trial{Faults: "late x", Verdict: verdict, Dir: "plans/s", Started: time.Unix(int64(i), 0)}
		night := &result.Result{Format: result.Format, Planned: 1, Run: &result.Run{ID: "same", Finished: true}, Exploration: &result.Exploration{}}
		if verdict == result.Fail {
			trial.Findings = []result.Finding{{ID: "x"}}
			night.Exploration.Flaws = []result.Flaw{{IDs: []string{"x"}, Trial: trial}}
		}
		night.Trials = []result.Trial{trial}
		dirs = append(dirs, t.TempDir())
		out, err := result.Open(dirs[i])
		if err == nil {
			err = Save(out, night)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	merged, err := Merge(Options{Dirs: dirs, Out: t.TempDir()})
	if err != nil || merged.Verdict() != result.Fail || len(merged.Exploration.Flaws) != 1 || len(merged.Trials) != 2 {
		t.Errorf("got %+v, %v", merged, err)
	}
}

// failing takes the ids of the findings. One that ends in ? is known.
func failing(ids string) result.Trial {
	t := result.Trial{Scenario: "s", Verdict: result.Fail}
	for id := range strings.FieldsSeq(ids) {
		t.Findings = append(t.Findings, result.Finding{ID: id, KnownFrom: map[bool]string{true: "file"}[strings.HasSuffix(id, "?")]})
	}
	return t
}

func TestFailuresGoByTheirCommonestFinding(t *testing.T) {
	for failures, want := range map[string]string{
		"a b, a, a c":        "3[a b c]",
		"a, b":               "1[a]1[b]",
		"a, a, a, b, b, a b": "4[a b]2[b]",
		"k?, k?, k? a, k? b": "1[a k?]1[b k?]2[k?]",
	} {
		var trials []result.Trial
		for ids := range strings.SplitSeq(failures, ",") {
			trials = append(trials, failing(ids))
		}
		got := ""
		for _, g := range group(trials) {
			got += fmt.Sprintf("%d%v", g.Failures, g.IDs)
		}
		if got != want {
			t.Errorf("%s: got %s; want %s", failures, got, want)
		}
	}
}

func TestNightsThatFindOneFlawGiveOne(t *testing.T) {
	flaw := func(ids, under, plan string) result.Flaw {
		return result.Flaw{IDs: strings.Fields(ids), Plans: []string{plan}, Trial: result.Trial{Dir: plan, Under: []string{under}}}
	}
	first := flaw("a b", "absence x", "1")
	for want, second := range map[string]result.Flaw{
		"[a b][1 2]":       flaw("a", "absence y", "2"),
		"[a b c][1 2]":     flaw("a b c", "absence x", "2"),
		"[a b][1][b c][2]": flaw("b c", "absence x", "2"),
		"[a b][1][a][2]":   flaw("a", "failure x", "2"),
	} {
		got := ""
		for _, merged := range mergeFlaws(mergeFlaws(nil, []result.Flaw{first}), []result.Flaw{second}) {
			got += fmt.Sprintf("%v%v", merged.IDs, merged.Plans)
		}
		if got != want {
			t.Errorf("got %s; want %s", got, want)
		}
	}
	if len(mergeFlaws(nil, []result.Flaw{first, flaw("a", "absence y", "2")})) != 2 {
		t.Error("what one night told apart is merged")
	}
}

func TestThePageKeepsOnlyTheLastOfAPlansPlainPasses(t *testing.T) {
	pass := result.Trial{Faults: "late x", Verdict: result.Pass, Again: "again"}
	warned, failed, seeded := pass, pass, pass
	warned.Warnings = []result.Finding{{ID: "w"}}
	failed.Verdict = result.Fail
	seeded.Faults = ""
	var whole []bool
	for _, short := range abridged([]result.Trial{pass, warned, failed, pass, failed, seeded, seeded}) {
		whole = append(whole, short.Again != "")
	}
	if fmt.Sprint(whole) != "[false true true true true true true]" {
		t.Errorf("got %v", whole)
	}
}

func TestAMergeMovesEveryPath(t *testing.T) {
	trial := func() result.Trial {
		return result.Trial{Faults: "late x", Verdict: result.Pass, Dir: "plans/s", Departure: &result.Departure{Clean: "p"}}
	}
	night := &result.Result{Format: result.Format, Planned: 1, Run: &result.Run{ID: "n"}, Trials: []result.Trial{trial()}, Exploration: &result.Exploration{
		Flaws: []result.Flaw{{Trial: trial(), Scenario: "p", Blame: &result.Blame{Dir: "p"}}},
		Plans: []result.PlanOutcome{{Faults: "a", Pool: "p"}, {Faults: "b"}},
		Like:  &result.Likeness{Matches: []result.Match{{Dir: "p", Scenario: "p"}}},
	}}
	top := t.TempDir()
	out, err := result.Open(filepath.Join(top, "night"))
	if err == nil {
		err = errors.Join(Save(out, night), os.MkdirAll(out.Path("plans/s"), 0o755), out.SaveTrial(night.Run, 1, trial()))
	}
	if err != nil {
		t.Fatal(err)
	}
	merged, err := Merge(Options{Dirs: []string{top}, Out: top})
	if err != nil {
		t.Fatal(err)
	}
	e := merged.Exploration
	flaw, match := e.Flaws[0], e.Like.Matches[0]
	paths := []string{merged.Trials[0].Departure.Clean, flaw.Trial.Departure.Clean, flaw.Scenario, flaw.Blame.Dir, e.Plans[0].Pool, match.Dir, match.Scenario}
	if len(slices.Compact(slices.Clone(paths))) != 1 || paths[0] != "night/p" || e.Plans[1].Pool != "" {
		t.Errorf("got %q and %+v", paths, e.Plans)
	}
}
