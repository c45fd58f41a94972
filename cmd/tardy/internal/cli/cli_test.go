package cli_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/tardy/tardy/cmd/tardy/internal/cli"
	"github.com/tardy/tardy/harness"
)

const header = "apiVersion: tardy/v1\nkind: Scenario\n"

// inFolder moves the test into a new folder with s.yaml and the files. There are no Kubernetes binaries, so whatever
// gets as far as a server exits 4.
func inFolder(t *testing.T, files map[string]string) *WithT {
	all := fstest.MapFS{"s.yaml": {Data: []byte(header + "name: s\nvars: {build: a}\nsteps: [{run: 'true'}]\n")}}
	for name, content := range files {
		all[name] = &fstest.MapFile{Data: []byte(content)}
	}
	t.Setenv("TARDY_ASSETS", t.TempDir())
	t.Setenv("GITHUB_ACTIONS", "")
	t.Chdir(t.TempDir())
	g := NewWithT(t)
	g.Expect(os.CopyFS(".", all)).To(Succeed())
	return g
}

type outcome struct {
	Status         int
	Stdout, Stderr string
}

func tardy(ctx context.Context, args ...string) outcome {
	stdout, stderr := gbytes.NewBuffer(), gbytes.NewBuffer()
	status := cli.Main(ctx, args, strings.NewReader(""), stdout, stderr)
	return outcome{status, string(stdout.Contents()), string(stderr.Contents())}
}

// saved returns the result.json of a finished run with a trial for each verdict.
func saved(t *testing.T, verdicts ...harness.Verdict) map[string]string {
	result := harness.Result{Format: 1, Planned: len(verdicts), Run: &harness.RunInfo{ID: "one", Finished: true}}
	for i, verdict := range verdicts {
		trial := harness.Trial{Scenario: "s", Seed: int64(i), Verdict: verdict}
		if verdict == harness.Fail {
			trial.Findings = []harness.Finding{{ID: "converges-1", Judge: "converges", Message: "gate hangs"}}
		}
		result.Trials = append(result.Trials, trial)
	}
	var text strings.Builder
	NewWithT(t).Expect(result.WriteJSON(&text)).To(Succeed())
	return map[string]string{"night/result.json": text.String()}
}

func TestTheExitStatusIsThatOfTheGravestVerdict(t *testing.T) {
	for status, verdicts := range map[int][]harness.Verdict{
		0: {harness.Pass},
		3: {harness.Pass, harness.Inconclusive},
		1: {harness.Inconclusive, harness.Fail, harness.Pass},
		4: {harness.Fail, harness.Error, harness.Inconclusive},
	} {
		g := inFolder(t, saved(t, verdicts...))
		g.Expect(tardy(t.Context(), "report", "night")).To(HaveField("Status", status), "for %v", verdicts)
	}
}

func TestAFailureOfTheMachineExits4(t *testing.T) {
	g := inFolder(t, nil)
	for _, args := range [][]string{{"run", "s.yaml"}, {"explore", "s.yaml"}, {"setup"}} {
		got := tardy(t.Context(), args...)
		g.Expect(got).To(And(HaveField("Status", 4), HaveField("Stderr", MatchRegexp(`(?m)^tardy: .*TARDY_ASSETS .* lacks kube-apiserver`))), "%v", args)
		g.Expect(got.Stdout).NotTo(ContainSubstring("passed"))
	}
}

func TestAnInterruptExits130WhateverElseCameOfIt(t *testing.T) {
	g := inFolder(t, saved(t, harness.Pass))
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	for _, args := range [][]string{{"run", "s.yaml"}, {"report", "night"}} {
		g.Expect(tardy(ctx, args...)).To(And(HaveField("Status", 130), HaveField("Stderr", HaveSuffix("tardy: interrupted\n"))), "%v", args)
	}
}

func TestWithJSONStandardOutputHoldsTheResultAlone(t *testing.T) {
	g := inFolder(t, saved(t, harness.Fail))
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("GITHUB_STEP_SUMMARY", "")
	forPeople := And(ContainSubstring("0 passed, 1 failed"), ContainSubstring("\n::error "))
	g.Expect(tardy(t.Context(), "report", "night")).To(And(HaveField("Stdout", forPeople), HaveField("Stderr", "")))

	got := tardy(t.Context(), "report", "night", "--json", "--out", "merged")
	g.Expect(got).To(And(HaveField("Status", 1), HaveField("Stderr", forPeople)))
	g.Expect(os.ReadFile("merged/result.json")).To(MatchJSON(got.Stdout))
}

func TestAStepSummaryThatCannotBeWrittenIsOnlyAWarning(t *testing.T) {
	g := inFolder(t, saved(t, harness.Pass))
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("GITHUB_STEP_SUMMARY", "gone/summary.md")
	g.Expect(tardy(t.Context(), "report", "night")).To(And(HaveField("Status", 0), HaveField("Stderr", HavePrefix("tardy: warning: cannot write the step summary"))))
}

func TestValidateCallsNothingOKUnlessAllIs(t *testing.T) {
	g := inFolder(t, map[string]string{"t.yaml": header + "name: t\nsteps: [{run: 'true'}]\n", "bad.yaml": header + "name: bad\nsteps: [{run: ./gone.sh}]\n"})
	g.Expect(tardy(t.Context(), "validate", "s.yaml", "t.yaml")).To(Equal(outcome{0, "ok s\nok t\n", ""}))
	g.Expect(tardy(t.Context(), "validate", "s.yaml", "bad.yaml")).To(And(HaveField("Status", 2), HaveField("Stdout", ""), HaveField("Stderr", HavePrefix("bad.yaml:4: "))))
}

func TestTheSchemaIsFitToBeRedirected(t *testing.T) {
	got := tardy(t.Context(), "validate", "--schema")
	if got.Status != 0 || !json.Valid([]byte(got.Stdout)) || !strings.Contains(got.Stdout, `"faults"`) {
		t.Errorf("got %.200v", got)
	}
}

func TestInitWritesIntoTheGivenFolderAndNeverOverAFile(t *testing.T) {
	g := inFolder(t, map[string]string{"shop/README": ""})
	for path, args := range map[string][]string{harness.DefaultScenario: {"init"}, filepath.Join("shop", harness.DefaultScenario): {"init", "shop"}} {
		g.Expect(tardy(t.Context(), args...)).To(And(HaveField("Status", 0), HaveField("Stdout", HavePrefix("Wrote "+path+"."))))
		g.Expect(path).To(BeARegularFile())
		g.Expect(tardy(t.Context(), args...)).To(And(HaveField("Status", 2), HaveField("Stdout", "")))
	}
}

func TestCleanRemovesTheCacheOnlyWhenTold(t *testing.T) {
	const cached = "cache/kubernetes-1.34.3-linux-amd64"
	g := inFolder(t, map[string]string{cached + "/kubectl": ""})
	t.Setenv("TARDY_CACHE", "cache")
	// With a path as long as t.TempDir's, Tardy would fall back to /tmp, and clean up after others.
	temporary, err := os.MkdirTemp("/tmp", "t")
	g.Expect(err).NotTo(HaveOccurred())
	defer os.RemoveAll(temporary)
	t.Setenv("TMPDIR", temporary)
	g.Expect(tardy(t.Context(), "clean")).To(Equal(outcome{0, "nothing to remove\n", ""}))
	g.Expect(cached).To(BeADirectory())
	g.Expect(tardy(t.Context(), "clean", "--cache")).To(And(HaveField("Status", 0), HaveField("Stdout", MatchRegexp("^removed .*"+cached+"\n$"))))
	g.Expect(cached).NotTo(BeAnExistingFile())
}
