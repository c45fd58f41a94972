package plan

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/scenario"
)

// A reference is FILE#SCENARIO/PATH, such as ca.yaml#late-ca/setup[2]. It stands in a saved plan for something secret
// that the scenario's file holds, because plans get uploaded.
var reference = regexp.MustCompile(`^(.+)#([\w.-]+)/((?:setup|steps|faults|operators|expect|always)\[.+|images\..+|description)$`)

// IsReference reports whether a manifest's path is a reference.
func IsReference(path string) bool { return reference.MatchString(path) }

// source is the scenario that a plan was drawn from, as its file has it. The zero value is for a plan without a file.
type source struct {
	*Plan
	// prefix starts each reference to it.
	prefix string
}

func (p *Plan) source() source {
	absolute, err := filepath.Abs(p.File())
	if err != nil || p.File() == "" {
		return source{}
	}
	file, err := filepath.Rel(p.Folder, absolute)
	if err != nil {
		return source{}
	}
	written, _ := p.readScenario(absolute, p.Name) // a file that cannot be read any more cannot be referred to
	return source{written, file + "#" + p.Name + "/"}
}

// readScenario returns the named scenario of a file, with this plan's values for its variables.
func (p *Plan) readScenario(file, name string) (*Plan, error) {
	scenarios, err := scenario.Load(file, p.Values)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(scenarios, func(s *scenario.Scenario) bool { return s.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("%s no longer has the scenario %s", file, name)
	}
	written := &Plan{Scenario: *scenarios[i]}
	written.Vars = nil
	return written, nil
}

// referenceTo returns a reference to a place that has the text, or "".
func (s source) referenceTo(wanted string) string {
	if s.Plan == nil {
		return ""
	}
	var paths []string
	rewriteAt(s.Scenario, func(path, text string) string {
		if text == wanted && IsReference(s.prefix+path) {
			paths = append(paths, path)
		}
		return text
	})
	if len(paths) == 0 {
		return ""
	}
	return s.prefix + paths[0]
}

// open returns the scenario that a reference leads to, and the path in that.
func (p *Plan) open(text string) (written *Plan, path string, err error) {
	match := reference.FindStringSubmatch(text)
	if match == nil {
		return nil, "", fmt.Errorf("%q is not a reference; write one like ca.yaml#late-ca/steps[2]", text)
	}
	written, err = p.readScenario(p.Path(match[1]), match[2])
	return written, match[3], err
}

var numberedStandIn = regexp.MustCompile(StandIn + `-\d+`)

// followedText is how a saved plan had a text, before its secrets were put back.
type followedText struct{ Saved, Reference string }

// followReferences puts back the secrets that the plan's references lead to.
func (p *Plan) followReferences() error {
	if len(p.References) == 0 {
		return nil
	}
	var problems []error
	references := p.References
	p.References = nil
	p.followed = map[string]followedText{}
	p.Scenario = rewriteAt(p.Scenario, func(path, saved string) string {
		reference := references[numberedStandIn.FindString(saved)]
		if reference == "" {
			return saved
		}
		text, err := p.referencedText(reference, saved)
		if err != nil {
			problems = append(problems, p.Errorf(path, "cannot put back the secret that was left out here: %v", err))
		}
		p.followed[text] = followedText{saved, reference}
		return text
	})
	return errors.Join(problems...)
}

// referencedText returns the text that a reference leads to, if that differs from the saved one only in its secrets.
func (p *Plan) referencedText(reference, saved string) (string, error) {
	written, wanted, err := p.open(reference)
	if err != nil {
		return "", err
	}
	around := numberedStandIn.Split(saved, -1)
	for i := range around {
		around[i] = regexp.QuoteMeta(around[i])
	}
	fits, err := regexp.Compile(`(?s)^` + strings.Join(around, ".+") + `$`)
	if err != nil {
		return "", err
	}
	found := ""
	rewriteAt(written.Scenario, func(path, text string) string {
		if path == wanted && fits.MatchString(text) {
			found = text
		}
		return text
	})
	if found == "" {
		return "", fmt.Errorf("%s no longer has this text; write the secret in the place of %s", reference, numberedStandIn.FindString(saved))
	}
	return found, nil
}
