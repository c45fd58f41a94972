package plan

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/scenario"
)

// A reference is FILE#SCENARIO/PATH, such as ca.yaml#late-ca/setup[2]. It stands in a saved plan for an inline object,
// or for the fields of a patch, that holds a Secret's values, because plans get uploaded.
var reference = regexp.MustCompile(`^(.+)#([\w.-]+)/((?:setup|steps|faults)\[[^/]+)$`)

// referenceKey is the one field of a patch that has been replaced by a reference.
const referenceKey = "$from"

// StandIn replaces a Secret's value that no file holds, such as one from --set or from a scenario built in Go.
const StandIn = "left-out-by-tardy"

// IsReference reports whether a manifest's path is a reference.
func IsReference(path string) bool { return reference.MatchString(path) }

// holder is an inline object, a patch or a chart's set, in which there are Secrets' values.
type holder struct {
	path   string
	fields map[string]any
	// secrets are those Secrets, or the patch itself. They share their fields with it. A chart's set has none.
	secrets []*object.Object
	refer   func(reference string)
}

func (p *Plan) holders() []holder {
	var holders []holder
	p.EachManifest(func(path string, m *scenario.Manifest) {
		if m.Chart != nil && len(m.Chart.Set) > 0 {
			holders = append(holders, holder{path, m.Chart.Set, nil, func(to string) { m.Chart.Set = map[string]any{referenceKey: to} }})
		}
		secrets := secretsIn(&object.Object{Object: m.Object}, "")
		if len(secrets) > 0 {
			holders = append(holders, holder{path, m.Object, secrets, func(to string) { *m = scenario.Manifest{Path: to} }})
		}
	})
	p.EachStep(func(path string, step *scenario.Step) {
		if step.Patch == nil {
			return
		}
		resource, _, _ := strings.Cut(step.Patch.Object+step.Patch.Objects, "/")
		patch := &object.Object{Object: step.Patch.Merge}
		if object.Secrets.Spelled(resource) && len(object.SecretValues(patch)) > 0 {
			holders = append(holders, holder{path, patch.Object, []*object.Object{patch}, func(to string) {
				step.Patch.Merge = map[string]any{referenceKey: to}
			}})
		}
	})
	return holders
}

// secretsIn returns the object if it is a Secret with values, or those in it if it is a list.
func secretsIn(o *object.Object, impliedKind string) []*object.Object {
	kind := cmp.Or(o.GetKind(), impliedKind)
	if kind == object.Secrets.Kind && len(object.SecretValues(o)) > 0 {
		return []*object.Object{o}
	}
	var secrets []*object.Object
	for _, member := range object.Items(o, "items") {
		secrets = append(secrets, secretsIn(member, strings.TrimSuffix(kind, "List"))...)
	}
	return secrets
}

// SecretValues returns those that the plan's inline objects, patches and charts give to Secrets.
func (p *Plan) SecretValues() [][]byte {
	values := slices.Clone(p.ChartSecrets)
	for _, h := range p.holders() {
		for _, secret := range h.secrets {
			values = append(values, object.SecretValues(secret)...)
		}
	}
	return values
}

// withoutSecrets returns the scenario with a reference in place of each holder that its file has, and with stand-ins
// for the values of any other.
func (p *Plan) withoutSecrets() scenario.Scenario {
	copied := p.with(clone(p.Scenario))
	holders := copied.holders()
	if len(holders) == 0 {
		return copied.Scenario
	}
	file, written := p.writtenHolders()
	for _, h := range holders {
		if h.secrets == nil && reflect.DeepEqual(rewrite(h.fields, p.Hide), h.fields) {
			continue
		}
		i := slices.IndexFunc(written, func(w holder) bool { return reflect.DeepEqual(w.fields, h.fields) })
		if i >= 0 && !h.hasStandIn() {
			h.refer(fmt.Sprintf("%s#%s/%s", file, p.Name, written[i].path))
			continue
		}
		if h.secrets == nil {
			maps.Copy(h.fields, rewrite(h.fields, p.Hide))
		}
		for _, secret := range h.secrets {
			object.ReplaceSecretValues(secret, StandIn)
		}
	}
	return copied.Scenario
}

func (h holder) hasStandIn() bool {
	if h.secrets == nil {
		return strings.Contains(fmt.Sprint(h.fields), StandIn)
	}
	return slices.ContainsFunc(h.secrets, func(secret *object.Object) bool {
		return slices.ContainsFunc(object.SecretValues(secret), func(value []byte) bool { return string(value) == StandIn })
	})
}

// StandIns returns the paths of the inline objects and patches whose values were left out when the plan was saved.
func (p *Plan) StandIns() []string {
	var paths []string
	for _, h := range p.holders() {
		if h.hasStandIn() {
			paths = append(paths, h.path)
		}
	}
	return paths
}

// writtenHolders returns the plan's file, from the plan's folder, and the holders there. Without a file there are none.
func (p *Plan) writtenHolders() (string, []holder) {
	absolute, err := filepath.Abs(p.File())
	if err != nil || p.File() == "" {
		return "", nil
	}
	file, err := filepath.Rel(p.Folder, absolute)
	if err != nil {
		return "", nil
	}
	holders, _ := holdersIn(absolute, p.Name) // a file that cannot be read any more cannot be referred to
	return file, holders
}

func holdersIn(file, name string) ([]holder, error) {
	scenarios, err := scenario.Load(file, nil)
	for _, s := range scenarios {
		if s.Name == name {
			return (&Plan{Scenario: *s}).holders(), nil
		}
	}
	return nil, err
}

// Referenced returns the object or the patch that a reference stands for.
func (p *Plan) Referenced(text string) (map[string]any, error) {
	match := reference.FindStringSubmatch(text)
	if match == nil {
		return nil, fmt.Errorf("%q is not a reference; write one like ca.yaml#late-ca/steps[2]", text)
	}
	file := match[1]
	name := match[2]
	path := match[3]
	holders, err := holdersIn(p.Path(file), name)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(holders, func(h holder) bool { return h.path == path })
	if i < 0 {
		return nil, fmt.Errorf("%s no longer has a Secret at %s of the scenario %s", file, path, name)
	}
	return holders[i].fields, nil
}

// Follow returns the fields of a patch or of a chart's set, following a reference.
func (p *Plan) Follow(fields map[string]any) (map[string]any, error) {
	text, refers := fields[referenceKey].(string)
	if !refers {
		return fields, nil
	}
	return p.Referenced(text)
}

// shortestPart keeps a variable such as a count from being taken for a part of a Secret's value.
const shortestPart = 4

// Hide returns a variable's value as it may be written down: as it is, unless it went into one of the plan's Secrets.
func (p *Plan) Hide(value string) string {
	for _, secret := range p.SecretValues() {
		isWhole := value == string(secret) || value == base64.StdEncoding.EncodeToString(secret)
		isPart := len(value) >= shortestPart && bytes.Contains(secret, []byte(value))
		if value != "" && isWhole || isPart {
			return StandIn
		}
	}
	return value
}
