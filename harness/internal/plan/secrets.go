package plan

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/scenario"
)

// A reference is FILE#SCENARIO/PATH, such as ca.yaml#late-ca/setup[2].
var reference = regexp.MustCompile(`^(.+)#([\w.-]+)/((?:setup|steps|faults)\[[^/]+)$`)

// withoutSecrets returns the scenario with a reference in place of each Secret that its file has inline, because
// plans get uploaded. One that differs from the file's, as through --set, has to stay.
func (p *Plan) withoutSecrets() scenario.Scenario {
	copied := &Plan{Scenario: clone(p.Scenario), Folder: p.Folder}
	copied.EachManifest(func(path string, m *scenario.Manifest) {
		if m.Object["kind"] != object.Secrets.Kind || m.Object["data"] == nil && m.Object["stringData"] == nil || p.File() == "" {
			return
		}
		file, absErr := filepath.Abs(p.File())
		file, err := filepath.Rel(p.Folder, file)
		named := fmt.Sprintf("%s#%s/%s", file, p.Name, path)
		if written, _, loadErr := p.Referenced(named); errors.Join(absErr, err, loadErr) == nil && reflect.DeepEqual(written, m.Object) {
			*m = scenario.Manifest{Path: named}
		}
	})
	return copied.Scenario
}

// Referenced returns the Secret that a path stands for, if it is a reference.
func (p *Plan) Referenced(path string) (secret map[string]any, isReference bool, err error) {
	match := reference.FindStringSubmatch(path)
	if match == nil {
		return nil, false, nil
	}
	scenarios, err := scenario.Load(p.Path(match[1]), nil)
	for _, s := range scenarios {
		(&Plan{Scenario: *s}).EachManifest(func(at string, m *scenario.Manifest) {
			if s.Name == match[2] && at == match[3] && m.Object["kind"] == object.Secrets.Kind {
				secret = m.Object
			}
		})
	}
	if err == nil && secret == nil {
		err = fmt.Errorf("%s no longer has a Secret at %s of the scenario %s", match[1], match[3], match[2])
	}
	return secret, true, err
}
