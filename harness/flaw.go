package harness

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/scaffold"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/scenario"
)

var notInName = regexp.MustCompile(`[^A-Za-z0-9._]+`)

// saveFlaw writes the trial's plan as a scenario to check in. The flaw stands for the findings with those ids.
func (s *session) saveFlaw(done *run.Done, ids, knownFailure []string) (Flaw, error) {
	written := done.Plan.Readable()
	written.KnownFailure = knownFailure
	flaw := Flaw{IDs: ids, Trial: done.Trial}
	flaw.Trial.Faults = strategy.Describe(written.Faults)
	written.Description = "With " + cmp.Or(flaw.Trial.Faults, "no fault") + "."
	if len(written.Faults) > 0 {
		words := notInName.ReplaceAllString(written.Faults[0].String(), "-")
		written.Name = strings.Trim(fmt.Sprintf("%.40s-%.55s", written.Name, words), "-.")
	}
	comment := "Fails by:\n"
	for _, finding := range done.Findings {
		comment += fmt.Sprintf("  %s: %s\n", finding.ID, finding.Message)
	}
	if len(knownFailure) > 0 {
		comment += "It passes while those findings show. Once you have fixed one, remove its id from knownFailure.\n"
	}
	content, err := plan.Write(written, comment)
	if err != nil {
		return flaw, err
	}
	flaw.Scenario, err = s.Out.Claim(filepath.Join("scenarios", written.Name), ".yaml", func(path string) error {
		return scaffold.WriteNew(path, content)
	})
	if err != nil {
		return flaw, fmt.Errorf("writing the scenario %s: %w", written.Name, err)
	}
	flaw.Trial.Again = s.commandFor(done.Plan, "run", portable(s.Out.Path(flaw.Scenario)))
	return flaw, nil
}

// checkedIn returns a scenario of the repository that names all the findings already, or "".
func checkedIn(folder string, ids []string) string {
	for _, file := range checkout.Mentioning(folder, ids) {
		_, err := scenario.Load(file, nil)
		if err == nil {
			return file
		}
	}
	return ""
}
