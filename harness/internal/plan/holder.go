package plan

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/scenario"
)

// referenceKey is the one field of a patch that has been replaced by a reference.
const referenceKey = "$from"

// holder is an inline object, a patch or a chart's set, in which there are Secrets' values.
type holder struct {
	path   string
	fields map[string]any
	// secrets are those Secrets, or the patch itself. They share their fields with it. A chart's set has none,
	// and is a holder only so that a stored reference can lead to it.
	secrets []*object.Object
	refer   func(reference string)
}

func (p *Plan) holders() []holder {
	var holders []holder
	p.EachManifest(func(path string, m *scenario.Manifest) {
		if m.Chart != nil && len(m.Chart.Set) > 0 {
			holders = append(holders, holder{path, m.Chart.Set, nil, nil})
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

// hideHolders puts a reference in the place of each inline Secret and each patch of one that the scenario's file has, and
// stand-ins for the values of any other. A chart's set has only some secrets in it, and is left to hideText.
func (h *hider) hideHolders() {
	for _, held := range h.holders() {
		if held.secrets == nil || h.hasOnlyVariables(held) {
			continue
		}
		reference := h.source().referenceToHolder(held)
		if reference != "" && !strings.Contains(h.asWritten(held), StandIn) {
			h.keepVariablesIn(fmt.Sprint(held.fields))
			held.refer(reference)
			continue
		}
		for _, secret := range held.secrets {
			object.ReplaceSecretValues(secret, StandIn)
		}
	}
}

// hasOnlyVariables reports whether each of the values is a variable that is left out, so that no reference is needed.
func (h *hider) hasOnlyVariables(held holder) bool {
	return !slices.ContainsFunc(held.secrets, func(secret *object.Object) bool {
		written := &object.Object{Object: rewrite(secret.Object, h.AsWritten)}
		return slices.ContainsFunc(object.SecretValues(written), func(value []byte) bool {
			return !slices.ContainsFunc(h.leftOut, func(name string) bool { return string(value) == "${"+name+"}" })
		})
	})
}

func (s source) referenceToHolder(wanted holder) string {
	if s.Plan == nil {
		return ""
	}
	for _, written := range s.holders() {
		if reflect.DeepEqual(written.fields, wanted.fields) {
			return s.prefix + written.path
		}
	}
	return ""
}

// refersToHolders reports whether one of the plan's manifests, patches or sets is a reference.
func (p *Plan) refersToHolders() bool {
	refers := false
	rewrite(p.Scenario, func(text string) string {
		refers = refers || IsReference(text)
		return text
	})
	return refers
}

func (h holder) hasStandIn() bool {
	return slices.ContainsFunc(h.secrets, func(secret *object.Object) bool {
		return slices.ContainsFunc(object.SecretValues(secret), func(value []byte) bool { return string(value) == StandIn })
	})
}

// Referenced returns the object or the patch that a reference stands for.
func (p *Plan) Referenced(text string) (map[string]any, error) {
	written, path, err := p.open(text)
	if err != nil {
		return nil, err
	}
	for _, h := range written.holders() {
		if h.path == path {
			return h.fields, nil
		}
	}
	return nil, fmt.Errorf("%s no longer has a Secret at %s of the scenario %s", written.File(), path, written.Name)
}

// Follow returns the fields of a patch or of a chart's set, following a reference.
func (p *Plan) Follow(fields map[string]any) (map[string]any, error) {
	text, refers := fields[referenceKey].(string)
	if !refers {
		return fields, nil
	}
	return p.Referenced(text)
}
