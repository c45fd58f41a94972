package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
)

var (
	scenarioName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)
	labelName    = regexp.MustCompile(`^[^&|!,()/\s]+$`)
	// findingID matches what follows the judge's name in the id of a finding.
	findingID = regexp.MustCompile(`-[0-9a-f]{8}$`)
	version   = regexp.MustCompile(`^v?1\.\d+(\.\d+)?$`)
)

const maxTimeScale = 1000

type validator struct {
	*Scenario
	programs, steps, faults []string
	problems                []*Error
}

// Validate reports every mistake that shows without the scenario's files or a cluster.
func (s *Scenario) Validate() error {
	v := &validator{Scenario: s, programs: []string{ControllerManager}}
	v.header()
	v.cluster()
	v.names()
	v.images()
	if s.From != nil && s.From.Object != nil {
		v.fail("from", "want a chart's path, or the keys of a chart")
	} else if s.From != nil {
		v.manifest("from", *s.From)
	}
	for i, manifest := range s.Setup {
		v.manifest(index("setup", i), manifest)
	}
	for i, operator := range s.Operators {
		v.operator(index("operators", i), operator)
	}
	for i, step := range s.Steps {
		v.step(index("steps", i), step)
	}
	for i, fault := range s.Faults {
		v.fault(index("faults", i), fault)
	}
	for i, expectation := range s.Expect {
		v.check(index("expect", i), expectation.Check)
	}
	for i, check := range s.Always {
		v.check(index("always", i), check)
	}
	v.judges()
	v.variation()

	slices.SortStableFunc(v.problems, func(a, b *Error) int { return a.Line - b.Line })
	problems := make([]error, len(v.problems))
	for i, problem := range v.problems {
		problems[i] = problem
	}
	return errors.Join(problems...)
}

func index(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

func (v *validator) fail(path, format string, args ...any) {
	file, line := v.Position(path)
	at := input.Position{File: cmp.Or(file, "scenario "+v.Name), Line: line}
	v.problems = append(v.problems, &Error{Position: at, Cause: strings.TrimPrefix(path+": ", ": ") + fmt.Sprintf(format, args...)})
}

func (v *validator) oneOf(path, what, value string, known []string) {
	if !slices.Contains(known, value) {
		v.fail(path, "there is no %s %q%s", what, value, input.Suggest(value, known))
	}
}

// exactlyOne checks that one of the alternative keys is set, and reports whether that is so.
func (v *validator) exactlyOne(path, what string, keys map[string]bool) bool {
	all := sortedKeys(keys)
	set := slices.DeleteFunc(slices.Clone(all), func(key string) bool { return !keys[key] })
	switch {
	case len(set) == 0:
		v.fail(path, "%s needs one of %s", what, strings.Join(all, ", "))
	case len(set) > 1:
		v.fail(path, "%s takes only one of %s; write them as separate entries", what, strings.Join(set, " and "))
	}
	return len(set) == 1
}

// onlyWith reports those of the keys that are set although what they belong to is not.
func (v *validator) onlyWith(path, owner string, present bool, keys map[string]bool) {
	for _, key := range sortedKeys(keys) {
		if keys[key] && !present {
			v.fail(path+"."+key, "it has no meaning without %s", owner)
		}
	}
}

func (v *validator) regexp(path, pattern string) {
	_, err := regexp.Compile(pattern)
	if err != nil {
		v.fail(path, "%v", err)
	}
}

func (v *validator) header() {
	if v.APIVersion != APIVersion {
		v.fail("apiVersion", "write apiVersion: %s", APIVersion)
	}
	if v.Kind != Kind {
		v.fail("kind", "write kind: %s", Kind)
	}
	if !scenarioName.MatchString(v.Name) {
		v.fail("name", "a scenario needs a name of up to 100 letters, digits, dots, dashes and underscores; found %q", v.Name)
	}
	for i, label := range v.Labels {
		if !labelName.MatchString(label) {
			v.fail(index("labels", i), "%q cannot be selected by a filter; leave out spaces and &|!,()/", label)
		}
	}
	for _, name := range sortedKeys(v.Vars) {
		if name == "work" || name == "mounts" {
			v.fail("vars."+name, "${%s} is Tardy's own; pick another name", name)
		} else if !variableName.MatchString(name) {
			v.fail("vars."+name, "a variable's name is made of letters, digits, dashes and underscores")
		}
	}
	if v.Clock != "" {
		v.oneOf("clock", "clock called", v.Clock, []string{RealClock, SkipClock})
	}
	if v.Extends != "" {
		v.fail("extends", "only a file can extend another; load the base in Go, and add to it")
	}
	if len(v.Operators)+len(v.Steps)+len(v.Expect)+len(v.Images) == 0 {
		v.fail("", "the scenario tests nothing; give it operators, steps or expect, or images to run in its pods")
	}
}

func (v *validator) cluster() {
	if v.Cluster.Type != "" {
		v.oneOf("cluster.type", "type of cluster called", v.Cluster.Type, []string{Embedded, KindCluster, Existing})
	}
	if v.TimeScale > maxTimeScale {
		v.fail("timeScale", "give a factor from 1 to %d", maxTimeScale)
	}
	if v.Cluster.Kubernetes != "" && !version.MatchString(v.Cluster.Kubernetes) {
		v.fail("cluster.kubernetes", `%q is not a Kubernetes version; write one like "1.34" or "1.34.3"`, v.Cluster.Kubernetes)
	}
	if v.Cluster.Controllers != nil && len(*v.Cluster.Controllers) == 0 {
		v.programs = nil
	}
}

// names collects what triggers and faults can refer to.
func (v *validator) names() {
	taken := map[string]bool{ControllerManager: true, "kubelet": true}
	claim := func(path, name string) {
		if !programName.MatchString(name) {
			v.fail(path+".name", "want a name of up to 63 lower-case letters, digits and dashes; found %q", name)
		} else if taken[name] {
			v.fail(path+".name", "the name %q is taken; pick another", name)
		}
		taken[name] = true
	}
	for i, operator := range v.Operators {
		claim(index("operators", i), operator.Name)
		v.programs = append(v.programs, operator.Name)
	}
	for i, step := range v.Steps {
		claim(index("steps", i), step.nameAt(i))
		v.steps = append(v.steps, step.nameAt(i))
		if step.IsGate() {
			v.programs = append(v.programs, step.nameAt(i))
		}
	}
	for i, fault := range v.Faults {
		if slices.Contains(v.faults, fault.Name) {
			v.fail(index("faults", i)+".name", "another fault is named %q; pick another name", fault.Name)
		} else if fault.Name != "" {
			v.faults = append(v.faults, fault.Name)
		}
	}
}

func (v *validator) judges() {
	for _, name := range sortedKeys(v.Judges) {
		v.oneOf("judges."+name, "judge", name, Judges())
	}
	for i, entry := range v.KnownFailure {
		name := findingID.ReplaceAllString(entry, "")
		v.oneOf(index("knownFailure", i), "judge", name, Judges())
		on, set := v.Judges[name]
		if !on && (set || name == "same-end" || name == "no-harm") {
			v.fail(index("knownFailure", i), "%s is not turned on in judges, so it cannot fail", name)
		}
	}
}

// variation checks the keys that say what differs from run to run.
func (v *validator) variation() {
	if v.Seeds < 0 || v.Seeds > MaxSeeds {
		v.fail("seeds", "give a count from 1 to %d", MaxSeeds)
	}
	for i, pattern := range v.MadeUp {
		id, err := object.ParseName(pattern)
		if err != nil {
			v.fail(index("madeUp", i), "%v", err)
		} else if !strings.Contains(id.Name, "*") {
			v.fail(index("madeUp", i), "write * for the part of the name that differs between runs, as in jobs/default/migrate-*")
		}
	}
	for i, ignored := range v.SameEnd.Ignore {
		path := index("sameEnd.ignore", i)
		_, err := object.ParseAny(ignored.Objects)
		if err != nil {
			v.fail(path+".objects", "%v", err)
		}
		for j, field := range ignored.Fields {
			if field == "" || strings.ContainsAny(field[:1], "/.$") {
				v.fail(index(path+".fields", j), "write a field as a finding names it, such as status.lastRun; found %q", field)
			}
		}
	}
}
