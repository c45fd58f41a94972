package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/tardy/tardy/harness/internal/base/input"
)

// decoder fills the Go types from YAML. Unlike the library's, it keeps each value's line and reports every mistake.
type decoder struct {
	file string
	// origins holds the files of the nodes that come from another, by extends.
	origins  map[*yaml.Node]string
	places   map[string]input.Position
	problems []error
}

func newDecoder(file string) *decoder {
	return &decoder{file: file, origins: map[*yaml.Node]string{}, places: map[string]input.Position{}}
}

func (d *decoder) placeOf(node *yaml.Node) input.Position {
	return input.Position{File: cmp.Or(d.origins[node], d.file), Line: node.Line}
}

func (d *decoder) fail(node *yaml.Node, path string, err error) {
	if path != "" {
		err = fmt.Errorf("%s: %w", path, err)
	}
	d.problems = append(d.problems, d.placeOf(node).Errorf("%v", err))
}

func (d *decoder) decode(node *yaml.Node, into reflect.Value, path string) {
	_, known := d.places[path]
	if !known {
		d.places[path] = d.placeOf(node)
	}
	if input.IsNull(node) {
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	handled, err := d.decodeShortForm(node, into, path)
	if !handled {
		err = d.decodeByKind(node, into, path)
	}
	if err != nil {
		d.fail(node, path, err)
	}
}

// decodeShortForm handles the types that are not written as their Go fields.
func (d *decoder) decodeShortForm(node *yaml.Node, into reflect.Value, path string) (handled bool, err error) {
	scalar := node.Kind == yaml.ScalarNode
	switch value := into.Addr().Interface().(type) {
	case *time.Duration:
		*value, err = parseDuration(node.Value)
	case *Span:
		value.Min, value.Max, err = parseRange(node.Value, parseDuration)
	case *Count:
		value.Min, value.Max, err = parseRange(node.Value, parseCount)
	case *map[string]any:
		if node.Kind != yaml.MappingNode {
			return true, wrongShape("a mapping", node)
		}
		*value, err = input.Object(node)
	case *Command:
		value.Shell = node.Value
		if !scalar {
			d.decode(node, reflect.ValueOf(&value.Argv).Elem(), path)
		}
	case *Manifest:
		value.Path = node.Value
		if input.Field(node, "chart") != nil && input.Field(node, "kind") == nil {
			d.decode(node, reflect.ValueOf(&value.Chart).Elem(), path)
		} else if !scalar {
			d.decode(node, reflect.ValueOf(&value.Object).Elem(), path)
		}
	case *Step:
		if node.Kind == yaml.MappingNode {
			d.decodeStep(node, value, path)
		}
		return node.Kind == yaml.MappingNode, nil
	case *Image:
		if scalar {
			value.Set(node.Value)
		} else if node.Kind == yaml.SequenceNode {
			d.decode(node, reflect.ValueOf(&value.Run).Elem(), path)
		}
		return node.Kind != yaml.MappingNode, nil
	case *Target:
		value.Object = node.Value
		return scalar, nil
	case *Trigger:
		value.Never = node.Value == "never"
		if scalar && !value.Never {
			err = fmt.Errorf("%q is not a trigger; write one like {after: 1s}, {missed: 1} or {step: NAME}", node.Value)
		}
		return scalar, err
	default:
		return false, nil
	}
	return true, err
}

func (d *decoder) decodeByKind(node *yaml.Node, into reflect.Value, path string) error {
	kind := into.Kind()
	switch {
	case kind == reflect.Struct && node.Kind == yaml.MappingNode:
		d.decodeFields(node, into, path)
	case kind == reflect.Map && node.Kind == yaml.MappingNode:
		into.Set(reflect.MakeMap(into.Type()))
		for pair := range slices.Chunk(node.Content, 2) {
			value := reflect.New(into.Type().Elem()).Elem()
			d.decode(pair[1], value, path+"."+pair[0].Value)
			into.SetMapIndex(reflect.ValueOf(pair[0].Value), value)
		}
	case kind == reflect.Struct, kind == reflect.Map:
		return wrongShape("a mapping", node)
	case kind == reflect.Slice && node.Kind == yaml.SequenceNode:
		into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
		for i, item := range node.Content {
			d.decode(item, into.Index(i), index(path, i))
		}
	case kind == reflect.Slice:
		return wrongShape("a list", node)
	case node.Kind != yaml.ScalarNode:
		return wrongShape("a single value", node)
	default:
		return decodeScalar(node, into, path)
	}
	return nil
}

func decodeScalar(node *yaml.Node, into reflect.Value, path string) error {
	switch {
	case into.Kind() == reflect.Bool:
		var value bool
		if yaml.Unmarshal([]byte(node.Value), &value) != nil || node.Value == "" {
			return wrongShape("true or false", node)
		}
		into.SetBool(value)
	case into.Kind() == reflect.Int:
		value, err := strconv.Atoi(node.Value)
		if err != nil || value < 0 {
			return wrongShape("a whole number", node)
		}
		into.SetInt(int64(value))
	case path == "cluster.kubernetes" && node.ShortTag() == "!!float":
		return fmt.Errorf("YAML reads %s as a number, which makes 1.30 the same as 1.3; write %[1]q in quotes", node.Value)
	default:
		into.SetString(node.Value)
	}
	return nil
}

func (d *decoder) decodeFields(node *yaml.Node, into reflect.Value, path string) {
	fields := yamlFields(into.Type())
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		index, known := fields[key.Value]
		if !known {
			d.fail(key, path, fmt.Errorf("unknown key %q%s", key.Value, input.Suggest(key.Value, slices.Sorted(maps.Keys(fields)))))
			continue
		}
		child := strings.TrimPrefix(path+"."+key.Value, ".")
		d.places[child] = d.placeOf(key)
		d.decode(pair[1], into.FieldByIndex(index), child)
	}
}

func wrongShape(wanted string, node *yaml.Node) error {
	found := map[yaml.Kind]string{yaml.MappingNode: "a mapping", yaml.SequenceNode: "a list"}[node.Kind]
	if found == "" {
		found = strconv.Quote(node.Value)
	}
	return errors.New("want " + wanted + ", found " + found)
}

// yamlFields returns the index of each of a struct's fields by its key.
func yamlFields(t reflect.Type) map[string][]int {
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if key != "" && key != "-" {
			fields[key] = field.Index
		}
	}
	return fields
}
