package explore

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/scaffold"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/known"
	"github.com/tardy/tardy/harness/internal/session"
	"github.com/tardy/tardy/harness/scenario"
)

var notInName = regexp.MustCompile(`[^A-Za-z0-9._]+`)

// describeFlaw returns the flaw that the trial's findings with those ids are.
func describeFlaw(done *run.Done, ids []string) result.Flaw {
	flaw := result.Flaw{IDs: ids, Trial: done.Trial, Summary: done.Sentence(ids)}
	flaw.Trial.Faults = strategy.Describe(done.Plan.Readable().Faults)
	flaw.Trial.Under = plan.Weaknesses(done.Plan.Faults)
	entry := ignoring(done, ids)
	if entry != "" {
		flaw.Trial.Notes = append(slices.Clip(flaw.Trial.Notes), "if that may differ, add to your scenario: "+entry)
	}
	return flaw
}

// ignoring returns the sameEnd that would leave the differences among the findings out, or "".
func ignoring(done *run.Done, ids []string) string {
	const mostFields = 3
	var objects []object.ID
	fields := map[object.ID][]string{}
	end := done.End()
	for i, place := range end.Differing {
		if !slices.ContainsFunc(done.Findings, func(f result.Finding) bool { return f.Message == end.Differences[i] && slices.Contains(ids, f.ID) }) {
			continue
		}
		if fields[place.Object] == nil {
			objects = append(objects, place.Object)
		}
		fields[place.Object] = append(fields[place.Object], strconv.Quote(place.Field))
	}
	var entries []string
	for _, id := range objects {
		entry := fmt.Sprintf("{objects: %q", id.Spelled())
		if len(fields[id]) <= mostFields && !slices.Contains(fields[id], `""`) {
			entry += ", fields: [" + strings.Join(fields[id], ", ") + "]"
		}
		entries = append(entries, entry+"}")
	}
	if len(entries) == 0 || len(entries) > mostFields {
		return ""
	}
	return "sameEnd: {ignore: [" + strings.Join(entries, ", ") + "]}"
}

// saveScenario writes a plan as the flaw's scenario to check in, over the one that it has so far.
func saveScenario(s *session.Session, flaw *result.Flaw, p *plan.Plan) error {
	written := p.Readable()
	written.Description = "With " + cmp.Or(flaw.Trial.Faults, "no fault") + "."
	if len(written.Faults) > 0 {
		words := notInName.ReplaceAllString(written.Faults[0].String(), "-")
		written.Name = strings.Trim(fmt.Sprintf("%.40s-%.55s", written.Name, words), "-.")
	}
	comment := flaw.Summary + "\nFails by:\n"
	for _, finding := range flaw.Trial.Findings {
		comment += fmt.Sprintf("  %s: %s\n", finding.ID, finding.Message)
	}
	if len(written.KnownFailure) > 0 {
		comment += "It passes while those findings show. Once you have fixed one, remove its id from knownFailure.\n"
	}
	var err error
	if flaw.Scenario == "" {
		flaw.Scenario, err = s.Queue.Out.Claim(filepath.Join("scenarios", written.Name), ".yaml", func(path string) error { return scaffold.WriteNew(path, nil) })
	}
	if err == nil {
		written.Name = strings.TrimSuffix(filepath.Base(flaw.Scenario), ".yaml") // scenarios that are run together need a name each
		err = s.Queue.Out.Replace(flaw.Scenario, func(w io.Writer) error {
			content, err := plan.Write(written, comment)
			if err == nil {
				_, err = w.Write(content)
			}
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("writing the scenario %s: %w", written.Name, err)
	}
	flaw.Trial.Again = s.Lines.Run(p, s.Queue.Out.Path(flaw.Scenario))
	return nil
}

// checkedIn returns a scenario of the repository that makes all of the flaw's findings known already, or "".
func checkedIn(done *run.Done, ids []string) string {
	for _, file := range checkout.Mentioning(done.Plan.Folder, ids) {
		_, loadErr := scenario.Load(file, nil)
		set, err := known.Read([]string{file})
		isNew := func(f result.Finding) bool { return slices.Contains(ids, f.ID) && set.From(f, done.Plan.Faults) == "" }
		if loadErr == nil && err == nil && !slices.ContainsFunc(done.Findings, isNew) {
			return file
		}
	}
	return ""
}
