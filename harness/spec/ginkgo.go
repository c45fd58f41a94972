package spec

import (
	"context"
	"fmt"
	"regexp"

	"al.essio.dev/pkg/shellescape"
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/internal/suite"
	"github.com/tardy/tardy/harness/scenario"
)

// Ginkgo runs this in its first process only. In the others an embedded cluster ends with the process.
var _ = ginkgo.ReportAfterSuite("Tardy stops its cluster", func(ginkgo.Report) {
	err := stop()
	if err != nil {
		ginkgo.Fail(suite.Text(err.Error()))
	}
})

// Scenarios makes a spec of each scenario in a file or a folder, with its labels. The seed is Ginkgo's.
// Any verdict but pass fails the spec.
//
//	var _ = spec.Scenarios("../scenarios")
func Scenarios(path string, options ...Option) bool {
	ginkgo.GinkgoHelper()
	settings, all, err := loadAll(path, options)
	return ginkgo.Describe(path, ginkgo.Offset(1), func() {
		if err != nil {
			ginkgo.It("has scenarios that can be run", func() { ginkgo.Fail(suite.Text(err.Error())) })
			return
		}
		for _, s := range all {
			arguments := []any{ginkgo.Label(s.Labels...), types.CodeLocation{FileName: s.File(), LineNumber: s.Line("name")}}
			if outlivesProcess(s) || plan.FixedPorts(s.Scenario) {
				arguments = append(arguments, ginkgo.Serial)
			}
			ginkgo.It(s.Name, append(arguments, func(ctx ginkgo.SpecContext) {
				t := runInSpec(ctx, settings, s)
				if t.Verdict != harness.Pass {
					ginkgo.Fail(suite.Describe(t))
				}
			})...)
		}
	})
}

// Run runs a scenario inside a spec, with Ginkgo's seed, and returns the trial for a matcher.
// It fails the spec only if the trial cannot be carried out. Paths are relative to the current folder.
func Run(ctx context.Context, s scenario.Scenario, options ...Option) harness.Trial {
	ginkgo.GinkgoHelper()
	settings, loaded, err := loadOne(s, options)
	if err != nil {
		ginkgo.Fail(suite.Text(err.Error()))
	}
	return runInSpec(ctx, settings, loaded)
}

func runInSpec(ctx context.Context, settings suite.Settings, s load.Loaded) harness.Trial {
	ginkgo.GinkgoHelper()
	if outlivesProcess(s) && ginkgo.GinkgoParallelProcess() != 1 {
		ginkgo.DeferCleanup(stop)
	}
	t, err := run(ctx, settings, s, ginkgo.GinkgoRandomSeed())
	if err != nil {
		ginkgo.Fail(suite.Text(err.Error()))
	}
	if hasFunctions(s) {
		t.Again = shellescape.QuoteCommand([]string{"ginkgo", "--seed", fmt.Sprint(t.Seed), "--focus", regexp.QuoteMeta(ginkgo.CurrentSpecReport().FullText())})
	}
	ginkgo.AddReportEntry("Tardy", suite.Describe(t), ginkgo.ReportEntryVisibilityNever)
	return t
}
