package plan

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/scenario"
)

func clone(s scenario.Scenario) scenario.Scenario {
	return rewrite(s, func(text string) string { return text })
}

var placeholder = regexp.MustCompile(`\$\{(work|mounts|port:[\w-]+)\}`)

// Fill returns a copy of value in which each ${work}, ${mounts} and ${port:NAME} is what lookup gives for its name.
// One for which lookup gives "" stays as it is.
func Fill[T any](value T, lookup func(name string) string) T {
	return rewrite(value, func(text string) string {
		return placeholder.ReplaceAllStringFunc(text, func(match string) string {
			return cmp.Or(lookup(match[2:len(match)-1]), match)
		})
	})
}

// rewrite returns a deep copy with every exported string passed through change.
func rewrite[T any](value T, change func(string) string) T {
	return rewriteAt(value, func(_, text string) string { return change(text) })
}

// rewriteAt is rewrite for a change that needs each string's path, such as steps[0].env.HOST. The order is fixed.
func rewriteAt[T any](value T, change func(path, text string) string) T {
	rewriteInPlace(reflect.ValueOf(&value).Elem(), "", change)
	return value
}

func rewriteInPlace(value reflect.Value, path string, change func(path, text string) string) {
	copyOf := func(original reflect.Value, path string) reflect.Value {
		copied := reflect.New(original.Type()).Elem()
		copied.Set(original)
		rewriteInPlace(copied, path, change)
		return copied
	}
	if !value.CanSet() || value.IsZero() {
		return
	}
	switch value.Kind() {
	case reflect.String:
		value.SetString(change(path, value.String()))
	case reflect.Pointer:
		value.Set(copyOf(value.Elem(), path).Addr())
	case reflect.Interface:
		value.Set(copyOf(value.Elem(), path))
	case reflect.Struct:
		for declared, field := range value.Fields() {
			key, _, _ := strings.Cut(declared.Tag.Get("yaml"), ",")
			rewriteInPlace(field, below(path, key), change)
		}
	case reflect.Slice:
		copied := reflect.MakeSlice(value.Type(), value.Len(), value.Len())
		for i := range value.Len() {
			copied.Index(i).Set(copyOf(value.Index(i), Index(path, i)))
		}
		value.Set(copied)
	case reflect.Map:
		copied := reflect.MakeMap(value.Type())
		for _, key := range slices.SortedFunc(value.Seq(), func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }) {
			copied.SetMapIndex(key, copyOf(value.MapIndex(key), below(path, key.String())))
		}
		value.Set(copied)
	default:
	}
}

// below returns the path of a key. A field that has no key of its own in a file has the path of what holds it.
func below(path, key string) string {
	if key == "" || key == "-" {
		return path
	}
	return strings.TrimPrefix(path+"."+key, ".")
}

// EachText visits the text of the programs, inline objects, patches, checks and faults. With a program's text it gives
// that program's own environment.
func (p *Plan) EachText(visit func(path, text string, environment map[string]string)) {
	at := func(path string, environment map[string]string) func(string) string {
		return func(text string) string {
			visit(path, text, environment)
			return text
		}
	}
	p.EachProgram(func(path, _ string, program scenario.Program) { rewrite(program, at(path, program.Env)) })
	p.EachManifest(func(path string, m *scenario.Manifest) { rewrite(m.Object, at(path, nil)) })
	p.EachStep(func(path string, step *scenario.Step) { rewrite(step.Patch, at(path, nil)) })
	p.EachCheck(func(path string, check *scenario.Check) { rewrite(check, at(path, nil)) })
	for i, fault := range p.Faults {
		visit(Index("faults", i), fault.String(), nil)
	}
}
