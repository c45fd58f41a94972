package spec

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/internal/suite"
	"github.com/tardy/tardy/harness/scenario"
)

// Test runs each scenario in a file or a folder as a subtest, which any verdict but pass fails.
// The seed is TARDY_SEED, or else a new one.
func Test(t *testing.T, path string, options ...Option) {
	t.Helper()
	settings, all, err := loadAll(path, options)
	if err != nil {
		t.Fatal("\n" + suite.Text(err.Error()))
	}
	if slices.ContainsFunc(all, outlivesProcess) {
		stopAfter(t)
	}
	for _, s := range all {
		t.Run(s.Name, func(t *testing.T) { mustPass(t, runInTest(t, settings, s)) })
	}
}

// Check runs one scenario, and fails the test unless it passes.
func Check(t testing.TB, s scenario.Scenario, options ...Option) {
	t.Helper()
	mustPass(t, Try(t, s, options...))
}

// Try runs one scenario and returns the trial. It fails the test only if that cannot be carried out.
func Try(t testing.TB, s scenario.Scenario, options ...Option) harness.Trial {
	t.Helper()
	settings, loaded, err := loadOne(s, options)
	if err != nil {
		t.Fatal("\n" + suite.Text(err.Error()))
	}
	if outlivesProcess(loaded) {
		stopAfter(t)
	}
	return runInTest(t, settings, loaded)
}

func stopAfter(t testing.TB) {
	t.Cleanup(func() {
		err := stop()
		if err != nil {
			t.Error(err)
		}
	})
}

func mustPass(t testing.TB, trial harness.Trial) {
	t.Helper()
	if trial.Verdict != harness.Pass {
		t.Fatal("\n" + suite.Describe(trial))
	}
}

func runInTest(t testing.TB, settings suite.Settings, s load.Loaded) (trial harness.Trial) {
	t.Helper()
	seed, err := suite.Seed()
	if err == nil {
		trial, err = run(t.Context(), settings, s, seed)
	}
	if err != nil {
		t.Fatal("\n" + suite.Text(err.Error()))
	}
	if hasFunctions(s) {
		trial.Again = fmt.Sprintf("TARDY_SEED=%d go test -run %s", seed, shellescape.Quote("^"+regexp.QuoteMeta(t.Name())+"$"))
	}
	return trial
}
