package scenario

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
)

// Deletion says which objects a step deletes. There must be one.
type Deletion struct {
	// A file, a folder or a kustomization, whose objects are deleted from the last to the first.
	Path string `yaml:"path,omitempty"`
	// In place of path: each that exists of these, as resource or resource/namespace.
	Objects string `yaml:"objects,omitempty"`
	// A label selector for objects.
	Selector string `yaml:"selector,omitempty"`
}

func (d *Deletion) String() string {
	return cmp.Or(d.Path, (&Target{Objects: d.Objects, Selector: d.Selector}).String())
}

// Deletes reports whether the step is a delete, in any of its forms.
func (s Step) Deletes() bool { return s.Delete != "" || s.DeleteAll != nil }

// decodeStep reads the keys that have more than one meaning, or that are a chart's, and leaves the rest to their fields.
func (d *decoder) decodeStep(node *yaml.Node, step *Step, path string) {
	isChart := input.Field(node, "chart") != nil
	chartKeys := yamlFields(reflect.TypeFor[Chart]())
	removes := input.Field(node, "delete") != nil || input.Field(node, "uninstall") != nil
	rest, chart := *node, *node
	rest.Content, chart.Content = nil, nil
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0].Value, pair[1]
		at := path + "." + key
		d.places[at] = d.placeOf(pair[0])
		switch {
		case isChart && chartKeys[key] != nil:
			chart.Content = append(chart.Content, pair...)
		case key == "wait" && removes && value.Kind == yaml.ScalarNode:
			d.decode(value, reflect.ValueOf(&step.WaitUntilGone).Elem(), at)
		case key == "delete" && value.Kind == yaml.MappingNode:
			d.decode(value, reflect.ValueOf(&step.DeleteAll).Elem(), at)
		case key == "delete" && isPath(value.Value, filepath.Dir(d.places[at].File)):
			step.DeleteAll = &Deletion{Path: value.Value}
		default:
			rest.Content = append(rest.Content, pair...)
		}
	}
	d.decodeFields(&rest, reflect.ValueOf(step).Elem(), path)
	if isChart {
		d.decode(&chart, reflect.ValueOf(&step.Chart).Elem(), path)
	}
}

// isPath tells manifests from an object's name. What reads as a built-in object is one, unless it is a file too.
func isPath(text, folder string) bool {
	info, err := os.Stat(joinPath(folder, text))
	id, notName := object.ParseName(text)
	if notName == nil && slices.ContainsFunc(object.Builtin(), func(r object.Resource) bool { return r.Spelled(id.Resource) }) {
		return err == nil && !info.IsDir()
	}
	return text != "" && err == nil || strings.HasPrefix(text, ".") || filepath.IsAbs(text) || input.IsDocumentName(text)
}

// MarshalYAML writes a chart's keys among the step's own, and each form of delete and wait under that key.
func (s Step) MarshalYAML() (any, error) {
	type fields Step
	var more []any
	if s.Chart != nil {
		more = append(more, s.Chart)
	}
	if s.DeleteAll != nil {
		more = append(more, map[string]*Deletion{"delete": s.DeleteAll})
	}
	if s.WaitUntilGone {
		more = append(more, map[string]bool{"wait": true})
	}
	if len(more) == 0 {
		return fields(s), nil
	}
	all := &yaml.Node{Kind: yaml.MappingNode}
	for _, part := range append([]any{fields(s)}, more...) {
		var node yaml.Node
		err := node.Encode(part)
		if err != nil {
			return nil, err
		}
		all.Content = append(all.Content, node.Content...)
	}
	return all, nil
}

var releaseName = regexp.MustCompile(`^([a-z0-9-]+/)?[a-z0-9][a-z0-9.-]*$`)

// removal checks a delete or an uninstall.
func (v *validator) removal(at string, step Step) {
	v.onlyWith(at, "delete or uninstall", step.Deletes() || step.Uninstall != "", map[string]bool{"wait": step.WaitUntilGone})
	if step.Uninstall != "" && !releaseName.MatchString(step.Uninstall) {
		v.fail(at+".uninstall", "want a release as NAME or NAMESPACE/NAME; found %q", step.Uninstall)
	}
	if step.Delete != "" {
		v.object(at+".delete", step.Delete)
	}
	all := step.DeleteAll
	if all == nil {
		return
	}
	at += ".delete"
	v.onlyWith(at, "objects", all.Objects != "", map[string]bool{"selector": all.Selector != ""})
	forms := map[string]bool{"path": all.Path != "", "objects": all.Objects != ""}
	if step.Delete != "" {
		v.fail(at, "a step takes only one of Delete and DeleteAll")
	} else if v.exactlyOne(at, "a delete", forms) && all.Objects != "" {
		v.objects(at, all.Objects, all.Selector)
	}
}
