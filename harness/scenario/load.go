package scenario

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tardy/tardy/harness/internal/base/input"
)

// Load reads and validates the scenarios in a file, of which there is usually one. The values in set override the
// vars of the same name; others are ignored. The error holds an *Error for every mistake.
func Load(path string, set map[string]string) ([]*Scenario, error) {
	documents, err := input.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return nil, input.Position{File: path, Line: 1}.Errorf("the file is empty; a scenario starts with apiVersion: %s", APIVersion)
	}
	var scenarios []*Scenario
	var problems []error
	for _, document := range documents {
		s, err := fromDocument(path, document, set)
		scenarios = append(scenarios, s)
		problems = append(problems, err)
	}
	err = errors.Join(problems...)
	if err != nil {
		return nil, err
	}
	return scenarios, nil
}

func checkVersion(path string, document *yaml.Node) error {
	version := input.Field(document, "apiVersion")
	if version == nil || version.Value == APIVersion {
		return nil
	}
	at := input.Position{File: path, Line: version.Line}
	if strings.HasPrefix(version.Value, "tardy/") {
		return at.Errorf("this release reads %s, not %s; upgrade Tardy", APIVersion, version.Value)
	}
	return at.Errorf("this is not a scenario: its apiVersion is %q, not %s", version.Value, APIVersion)
}

func fromDocument(path string, document *yaml.Node, set map[string]string) (*Scenario, error) {
	err := checkVersion(path, document)
	if err != nil {
		return nil, err
	}
	d := newDecoder(path)
	err = d.extend(document, []string{path})
	if err != nil {
		return nil, err
	}
	s := &Scenario{origin: input.Origin{File: path, Places: d.places, Overridden: map[string]bool{}, Templates: map[string]string{}}}
	var vars map[string]string
	node := input.Field(document, "vars")
	if node != nil {
		// Mistakes in vars are reported with the rest, by the decoding below.
		newDecoder(path).decode(node, reflect.ValueOf(&vars).Elem(), "vars")
	}
	for name := range vars {
		value, ok := set[name]
		if ok {
			s.origin.Overridden[name] = value != vars[name]
			vars[name] = value
		}
	}
	s.substitute(document, vars)
	d.decode(document, reflect.ValueOf(s).Elem(), "")
	if len(d.problems) > 0 {
		return nil, errors.Join(d.problems...)
	}
	maps.Copy(s.Vars, vars)
	if s.Extends != "" {
		s.Extends = ""
		s.rebase()
	}
	return s, s.Validate()
}

// substitute replaces declared variables within values, so that what they hold can never change the file's structure.
func (s *Scenario) substitute(node *yaml.Node, vars map[string]string) {
	for _, child := range node.Content {
		s.substitute(child, vars)
	}
	if node.Kind == yaml.ScalarNode {
		written := node.Value
		node.Value = input.Substitute(written, vars)
		if node.Value != written {
			s.origin.Templates[node.Value] = written
		}
	}
}

// Overrides reports whether the value of one of its vars came from elsewhere than its file.
func (s *Scenario) Overrides(name string) bool {
	return s.origin.File == "" || s.origin.Overridden[name]
}

// AsWritten returns one of its texts as the file has it, before its vars were replaced.
func (s *Scenario) AsWritten(text string) string { return cmp.Or(s.origin.Templates[text], text) }

// File returns the path that the scenario was loaded from, or "" for one that was built in Go.
func (s *Scenario) File() string { return s.origin.File }

// Line returns the line of the value at a path such as "faults[0].until", or of the nearest value around it.
func (s *Scenario) Line(path string) int {
	_, line := s.Position(path)
	return line
}

// Position is Line with the file, which for a value that comes by extends is not the scenario's own.
func (s *Scenario) Position(path string) (file string, line int) {
	for path != "" && s.origin.Places[path].Line == 0 {
		path = path[:max(0, strings.LastIndexAny(path, ".["))]
	}
	return cmp.Or(s.origin.Places[path].File, s.origin.File), s.origin.Places[path].Line
}

func sortedKeys[V bool | string](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
