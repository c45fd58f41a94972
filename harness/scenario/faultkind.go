package scenario

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
)

// faultFields finds a field of Fault by its key, so that a new kind of fault needs no more code than its field.
var faultFields = yamlFields(reflect.TypeFor[Fault]())

func (f *Fault) field(key string) reflect.Value {
	return reflect.ValueOf(f).Elem().FieldByIndex(faultFields[key])
}

// has reports whether the key is written in the fault.
func (f *Fault) has(key string) bool {
	value := f.field(key)
	if value.Kind() == reflect.Slice {
		return value.Len() > 0
	}
	return !value.IsZero()
}

// Kind returns the key that says what the fault is, such as "late".
func (f Fault) Kind() string {
	for _, traits := range faultkind.All() {
		if f.has(traits.Name) {
			return traits.Name
		}
	}
	return ""
}

// String returns the fault's kind and target, such as "late configmaps/demo/ca".
func (f Fault) String() string {
	kind := f.Kind()
	if kind == "" {
		return " "
	}
	switch target := f.field(kind).Interface().(type) {
	case []string:
		return kind + " " + strings.Join(target, ", ")
	case []Step:
		return kind + " steps"
	default:
		return fmt.Sprint(kind, " ", target)
	}
}

// EachTrigger visits the triggers that the fault has, with their keys. It is for Tardy's own packages.
func (f *Fault) EachTrigger(visit func(key string, trigger *Trigger)) {
	for _, key := range slices.Sorted(maps.Keys(faultFields)) {
		trigger, _ := f.field(key).Interface().(*Trigger)
		if trigger != nil {
			visit(key, trigger)
		}
	}
}

// Refs returns all that the fault names. It is for Tardy's own packages, which validate, resolve and guard the names.
func (f *Fault) Refs() []faultkind.Ref {
	kind := f.Kind()
	if kind == "" {
		return nil
	}
	var refs []faultkind.Ref
	add := func(path string, to faultkind.Referent, text *string) {
		if *text != "" {
			refs = append(refs, faultkind.Ref{Path: kind + path, To: to, Text: text})
		}
	}
	switch target := f.field(kind).Addr().Interface().(type) {
	case *string:
		to := faultkind.Of(kind).Names
		if to == faultkind.API && strings.HasPrefix(*target, "crd/") {
			to = faultkind.CRD
		}
		add("", to, target)
	case *[]string:
		for i := range *target {
			add(index("", i), faultkind.Object, &(*target)[i])
		}
	case **Target:
		add("", faultkind.Object, &(*target).Object)
		add(".objects", faultkind.Collection, &(*target).Objects)
	case **Request:
		add(".program", faultkind.Program, &(*target).Program)
		add(".resource", faultkind.Resource, &(*target).Resource)
	case **Watches:
		add(".program", faultkind.Program, &(*target).Program)
		add(".resource", faultkind.Resource, &(*target).Resource)
		add(".mount", faultkind.Mount, &(*target).Mount)
	case **Kubeconfig:
		add(".program", faultkind.Program, &(*target).Program)
	}
	return refs
}
