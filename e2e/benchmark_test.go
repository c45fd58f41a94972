package e2e_test

import (
	"fmt"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	ledger "github.com/tardy/tardy/fixtures/ledger/race"
)

// The correct build gives no finding, so any finding in a flawed one is owed to its race.
var _ = Describe("exploring the benchmark operator from its one sample", Label("benchmark"), func() {
	BeforeEach(onlyNightly)

	for _, r := range ledger.All {
		It("finds "+r.Name, Label(r.Life), func() {
			AddReportEntry("the race", fmt.Sprintf("%s In the life %s, %q shows it to %s.", r.Flaw, r.Life, r.Fault, r.Judge), ReportEntryVisibilityFailureOrVerbose)
			rediscover("benchmark/ledger", "", "--set", "race="+r.Name, "--set", "sample="+r.Sample)
		})
	}

	for seed := 1; seed <= *seeds; seed++ {
		It(fmt.Sprintf("finds nothing in the correct build with seed %d", seed), Label("correct"), func() {
			o := do(root, "explore", "scenarios/benchmark/ledger.yaml", "--seed", strconv.Itoa(seed), "--budget", *budget, "--out", kept())
			Expect(o.status).To(Equal(0), o.said)
			Expect(o.Exploration.Flaws).To(BeEmpty(), o.said)
		})
	}
})
