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
	for _, flaw := range r.Exploration.NewFlaws() {
		trials = append(trials, flaw.Trial)
	}
	for _, t := range trials {
		for _, finding := range t.Findings {
			s.add(entry{name: finding.ID, from: path})
		}
	}
}

func (s *Set) addScenario(path string, written *scenario.Scenario) {
	for _, name := range written.KnownFailure {
		listed := entry{name: name, from: path}
		if slices.Contains(scenario.Judges(), name) {
			listed.faults = targets(written.Faults)
		}
		s.add(listed)
	}
}

func (s *Set) add(added entry) {
	isSame := func(other entry) bool { return other.name == added.name && slices.Equal(other.faults, added.faults) }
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

func (e entry) covers(finding result.Finding, faults []string) bool {
	if e.faults != nil {
		return e.name == finding.Judge && slices.Equal(e.faults, faults)
	}
	return e.name == finding.ID || e.name == finding.IDByWords()
}

// From returns the file from which a finding under those faults is known, or "".
func (s *Set) From(finding result.Finding, faults []scenario.Fault) string {
	under := targets(faults)
	for _, e := range s.entries {
		if e.covers(finding, under) {
			return e.from
		}
	}
	return ""
}

func isIn(folder, path string) bool { return filepath.IsLocal(result.Relative(folder, path)) }
