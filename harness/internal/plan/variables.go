package plan

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/redact"
	"github.com/tardy/tardy/harness/scenario"
)

// IsHarmless reports whether a variable's value may be written down. One that came from outside the scenario's file has
// to be plainly harmless. One that a Secret holds never is, nor one whose name is that of a credential.
func (p *Plan) IsHarmless(name string) bool {
	value := p.Values[name]
	switch {
	case redact.IsTrivial(value):
		return true
	case value == StandIn || redact.IsCredential(name) && !p.isFile(value):
		return false
	case p.isHeld(value):
		return false
	}
	return !p.Overrides(name) || redact.IsPlain(value) || p.isFile(value) || p.isInName(value)
}

// isFile reports whether the text is the path of something on this machine, from the plan's folder or the current one.
func (p *Plan) isFile(text string) bool {
	_, fromPlan := os.Stat(p.Absolute(text))
	_, fromCurrent := os.Stat(text)
	return text != "" && (fromPlan == nil || fromCurrent == nil)
}

// isInName reports whether the value is part of the name of an object, an image, a program or a file. The trace has
// those names anyway, and the plan could not be judged without them.
func (p *Plan) isInName(value string) bool {
	has := func(name string) bool { return strings.Contains(name, value) }
	found := slices.ContainsFunc(p.names, has) || slices.ContainsFunc(slices.Collect(maps.Keys(p.Images)), has)
	rewriteAt(p.Scenario, func(path, text string) string {
		found = found || has(text) && (!isFreeText(path) || p.isFile(text))
		return text
	})
	return found
}

// LeftOut returns the variables that a saved plan only refers to, so that their values have to be given again.
func (p *Plan) LeftOut() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Values)), func(name string) bool {
		return p.Values[name] != StandIn && (!p.Overrides(name) || p.IsHarmless(name))
	})
}

// ShownValues returns the variables as results have them, or nil if there are none.
func (p *Plan) ShownValues() map[string]string {
	shown := maps.Clone(p.Values)
	for name := range shown {
		if !p.IsHarmless(name) {
			shown[name] = StandIn
		}
	}
	if len(shown) == 0 {
		return nil
	}
	return shown
}

// withVariables returns the text with ${name} back in the place of each value that is left out.
func (p *Plan) withVariables(path, text string, leftOut []string) string {
	written := p.AsWritten(text)
	if p.File() == "" && inChartSet.MatchString(path) {
		i := slices.IndexFunc(leftOut, func(name string) bool { return p.Values[name] == text })
		if i >= 0 {
			written = "${" + leftOut[i] + "}"
		}
	}
	// A name may well be the same as a short password without having come from it.
	if !isFreeText(path) && len(text) < redact.MinLength {
		return text
	}
	shown := maps.Clone(p.Values)
	maps.DeleteFunc(shown, func(name, _ string) bool { return slices.Contains(leftOut, name) })
	return input.Substitute(written, shown)
}

// leaveOutNumbers is for a credential that Helm's --set has made a number, and that is therefore no text of the plan.
func (p *Plan) leaveOutNumbers(leftOut []string) {
	p.EachManifest(func(_ string, m *scenario.Manifest) {
		if m.Chart == nil {
			return
		}
		for key, value := range m.Chart.Set {
			_, isNumber := value.(int64)
			if isNumber && slices.Contains(leftOut, VariableFor(key)) && p.Values[VariableFor(key)] == fmt.Sprint(value) {
				m.Chart.Set[key] = "${" + VariableFor(key) + "}"
			}
		}
	})
}

var notInVariable = regexp.MustCompile(`^[^A-Za-z_]+|[^\w-]+`)

// VariableFor returns the name of the variable that stands for one of a chart's values, such as db-user for db.user.
func VariableFor(key string) string {
	name := strings.Trim(notInVariable.ReplaceAllString(key, "-"), "-")
	if name == "" || name == "work" || name == "mounts" {
		return "chart-" + name
	}
	return name
}
