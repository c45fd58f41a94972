package main

import (
	"fmt"
	"go/ast"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/scenario"
)

// rows is the table of some lists' entries, each by its first value. An entry without a comment is an error.
func (s *source) rows(head, meaning string, lists ...string) (string, error) {
	var rows [][]string
	for _, list := range lists {
		entries, err := s.entries(list)
		if err != nil {
			return "", err
		}
		for _, e := range entries {
			name := s.constant(e.pkg, e.cells[0])
			if e.doc == "" {
				return "", fmt.Errorf("%q in %s needs a comment above it, for the reference", name, list)
			}
			rows = append(rows, []string{quoted(name), e.doc})
		}
	}
	return table([]string{head, meaning}, rows), nil
}

// words lists the strings of a variable.
func (s *source) words(list string) (string, error) {
	entries, err := s.entries(list)
	var words []string
	for _, e := range entries {
		words = append(words, quoted(s.constant(e.pkg, e.cells[0])))
	}
	return strings.Join(words, ", "), err
}

// notes is the table of some packages' comments that begin with MARKER(name):, which is the form of go/doc's notes.
func (s *source) notes(head, meaning, marker string, packages ...string) (string, error) {
	note := regexp.MustCompile(`(?s)^` + marker + `\((.+?)\): (.*)`)
	var rows [][]string
	for _, pkg := range packages {
		before := len(rows)
		for _, comment := range s.comments[pkg] {
			if match := note.FindStringSubmatch(comment.Text()); match != nil {
				rows = append(rows, match[1:])
			}
		}
		if len(rows) == before {
			return "", fmt.Errorf("the package %s has no %s notes", pkg, marker)
		}
	}
	return table([]string{head, meaning}, rows), nil
}

// judges is a section for each judge, with its purpose and its rules.
func (s *source) judges() (string, error) {
	rules, err := s.entries("judge.rules")
	if err != nil {
		return "", err
	}
	purposes, err := s.entries("judge.Purposes")
	if err != nil {
		return "", err
	}
	var sections []string
	for _, purpose := range purposes {
		pair := purpose.cells[0].(*ast.KeyValueExpr)
		judge := s.constant(purpose.pkg, pair.Key)
		var rows [][]string
		for _, rule := range rules {
			name := s.constant(rule.pkg, rule.cells[1])
			if rule.doc == "" {
				return "", fmt.Errorf("the rule %q needs a comment above it, for the reference", name)
			}
			if s.constant(rule.pkg, rule.cells[0]) == judge {
				rows = append(rows, []string{quoted(name), rule.doc})
			}
		}
		sections = append(sections, "### "+judge, s.constant(purpose.pkg, pair.Value), table([]string{"rule", "there is a finding when"}, rows))
	}
	return strings.Join(sections, "\n\n"), nil
}

// faultKind is a row of the table of faults.
type faultKind struct {
	name, family, ends string
	onRunning          bool
}

func (s *source) faultKinds() ([]faultKind, error) {
	entries, err := s.entries("faultkind.table")
	var kinds []faultKind
	for _, e := range entries {
		traits := map[string]ast.Expr{"Ends": ast.NewIdent("AtOnce")}
		for _, cell := range e.cells {
			pair := cell.(*ast.KeyValueExpr)
			traits[fmt.Sprint(pair.Key)] = pair.Value
		}
		kinds = append(kinds, faultKind{
			name: s.constant(e.pkg, traits["Name"]), family: s.constant(e.pkg, traits["Family"]),
			ends: prose(s.named(e.pkg, traits["Ends"]).doc), onRunning: traits["OnRunning"] != nil,
		})
	}
	return kinds, err
}

// faults is the table of what each kind does, and the list of when each begins and ends by default.
func (s *source) faults() (string, error) {
	kinds, err := s.faultKinds()
	fields := s.fields(s.declared["scenario.Fault"], "yaml")
	var rows [][]string
	var endings, onRunning []string
	ending := map[string][]string{}
	for _, kind := range kinds {
		i := slices.IndexFunc(fields, func(f field) bool { return f.keys[0] == quoted(kind.name) })
		if i < 0 || !slices.ContainsFunc(examples, func(fault string) bool { return strings.HasPrefix(fault, kind.name+": ") }) {
			return "", fmt.Errorf("the fault %s needs a field of %T, and an entry among refgen's examples", kind.name, scenario.Fault{})
		}
		rows = append(rows, []string{quoted(kind.name), kind.family, fields[i].doc})
		if ending[kind.ends] == nil {
			endings = append(endings, kind.ends)
		}
		ending[kind.ends] = append(ending[kind.ends], quoted(kind.name))
		if kind.onRunning {
			onRunning = append(onRunning, quoted(kind.name))
		}
	}
	var ends [][]string
	for _, words := range endings {
		ends = append(ends, []string{strings.Join(ending[words], ", "), words})
	}
	return strings.Join([]string{
		table([]string{"fault", "family", "what a client sees"}, rows),
		"## When a fault begins and ends",
		"Without `from`, a fault is on from the start. These, and any with `replica`, begin when the operators are ready: " + strings.Join(onRunning, ", ") + ".",
		table([]string{"fault", "without `until`"}, ends),
	}, "\n\n"), err
}

// faultKeys is the table of a fault's keys that do not name its kind.
func (s *source) faultKeys() (string, error) {
	kinds, err := s.faultKinds()
	fields := slices.DeleteFunc(s.fields(s.declared["scenario.Fault"], "yaml"), func(f field) bool {
		return slices.ContainsFunc(kinds, func(kind faultKind) bool { return f.keys[0] == quoted(kind.name) })
	})
	return s.fieldTable(fields, "yaml", func(d declaration) string { return "scenario.md#" + strings.ToLower(d.name) }), err
}
