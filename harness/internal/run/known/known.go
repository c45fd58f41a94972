// Package known holds the findings that the user knows of already, and marks them in a result.
package known

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/scenario"
)

// Set is the known findings. The zero Set knows none.
type Set struct{ entries []entry }

// entry is a finding's id, or the name of a judge.
type entry struct {
	name, from string
	// faults is set for a judge's name, which covers its findings only under the faults of the scenario that lists it.
	faults []string
	// under holds the weaknesses under which an id was found. It is empty if that is not known.
	under []string
}

// Covers reports whether a finding that was seen under some weaknesses is the same flaw when its id shows under others.
// It is if the faults are of the same family, and in the same dependency. An id that has a Cause says by itself what the
// program was left without.
func Covers(seenUnder []string, finding result.Finding, under []string) bool {
	return !slices.ContainsFunc(seenUnder, func(seen string) bool {
		return !slices.ContainsFunc(under, func(other string) bool {
			a, b := plan.ParseWeakness(seen), plan.ParseWeakness(other)
			return a.Family == b.Family && (finding.Cause != "" || singular(a.Dependency) == singular(b.Dependency))
		})
	})
}

// singular lets a scenario name a custom resource by its kind.
func singular(dependency string) string {
	resource, rest, _ := strings.Cut(strings.ToLower(dependency), "/")
	return strings.TrimSuffix(resource, "s") + "/" + rest
}

// Read takes scenarios with a knownFailure and results, as files or in folders. The results in the own folders are
// those that are being judged, so they count only if a path leads into those folders themselves.
func Read(paths []string, own ...string) (*Set, error) {
	s := &Set{}
	var problems []error
	for _, path := range paths {
		problems = append(problems, s.read(checkout.Locate(path), own))
	}
	return s, errors.Join(problems...)
}

func (s *Set) read(path string, own []string) error {
	info, err := os.Stat(path)
	if err != nil {
		return input.Position{File: path}.Errorf("%s; --known takes scenarios with a knownFailure, or earlier results", input.Reason(err))
	}
	if !info.IsDir() {
		return s.readFile(path)
	}
	files, err := load.Search(path)
	if err != nil {
		return err
	}
	results, err := result.Search(path)
	results = slices.DeleteFunc(results, func(file string) bool {
		return slices.ContainsFunc(own, func(folder string) bool { return isIn(folder, file) && !isIn(folder, path) })
	})
	problems := []error{err}
	for _, file := range slices.Concat(files, results) {
		problems = append(problems, s.readFile(file))
	}
	return errors.Join(problems...)
}

func (s *Set) readFile(path string) error {
	r, err := result.Read(path)
	if err == nil {
		s.addResult(path, r)
		return nil
	}
	if result.IsFileName(filepath.Base(path)) {
		return err
	}
	scenarios, err := scenario.Load(path, nil)
	for _, written := range scenarios {
		s.addScenario(path, written)
	}
	return err
}

func (s *Set) addResult(path string, r *result.Result) {
	trials := r.Trials
	for _, flaw := range r.Exploration.AllFlaws() {
		trials = append(trials, flaw.Trial)
	}
	for _, t := range trials {
		for _, finding := range t.Findings {
			s.add(entry{name: finding.ID, from: path, under: weaknessesOf(t, filepath.Dir(path))})
		}
	}
}

func (s *Set) addScenario(path string, written *scenario.Scenario) {
	for _, name := range written.KnownFailure {
		listed := entry{name: name, from: path}
		if slices.Contains(scenario.Judges(), name) {
			listed.faults = targets(written.Faults)
			s.add(listed)
			continue
		}
		listed.under = plan.Weaknesses(written.Faults)
		s.add(listed)
		for _, weakness := range written.AlsoKnownUnder {
			s.add(entry{name: name, from: path, under: []string{weakness}})
		}
	}
}

func (s *Set) add(added entry) {
	isSame := func(other entry) bool {
		return other.name == added.name && slices.Equal(other.faults, added.faults) && slices.Equal(other.under, added.under)
	}
	if !slices.ContainsFunc(s.entries, isSame) {
		s.entries = append(s.entries, added)
	}
}

var resourceName = regexp.MustCompile(` [\w.-]+/`)

// targets tells faults apart as explore's plans do, however a resource is spelled and however long a brief one lasts.
func targets(faults []scenario.Fault) []string {
	catalog := object.NewCatalog(object.Builtin())
	names := []string{}
	for _, f := range faults {
		text := fmt.Sprint(f, " ", f.Lasting(), " ", cmp.Or(f.Code, http.StatusInternalServerError))
		if f.From != nil {
			text += fmt.Sprint(" from ", f.From.Request, " ", f.From.Response, " ", f.From.Step)
		}
		names = append(names, resourceName.ReplaceAllStringFunc(text, func(spelled string) string {
			id, err := catalog.Resolve(object.ID{Resource: strings.Trim(spelled, " /")})
			if err != nil {
				id.Resource = strings.ToLower(strings.Trim(spelled, " /"))
			}
			plural, _, _ := strings.Cut(id.Resource, ".")
			return " " + strings.TrimSuffix(plural, "s") + "/"
		}))
	}
	slices.Sort(names)
	return names
}

// covers reports whether the entry makes a trial's finding known. If explore did not choose the trial's faults, under is
// empty, and the same id is enough.
func (e entry) covers(finding result.Finding, faults, under []string) bool {
	if e.faults != nil {
		return e.name == finding.Judge && slices.Equal(e.faults, faults)
	}
	return (finding.Has(e.name) || e.name == finding.IDByWords()) && (len(under) == 0 || Covers(e.under, finding, under))
}

// From returns the file from which a finding under explore's faults is known, or "".
func (s *Set) From(finding result.Finding, faults []scenario.Fault) string {
	for _, e := range s.entries {
		if e.covers(finding, targets(faults), plan.Weaknesses(faults)) {
			return e.from
		}
	}
	return ""
}

func isIn(folder, path string) bool { return filepath.IsLocal(result.Relative(folder, path)) }
