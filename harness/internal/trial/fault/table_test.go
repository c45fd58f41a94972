package fault

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/scenario"
)

// A fault is a field, a row and an effect. The generator of the reference asks for its comment and its example.
func TestEveryFaultIsComplete(t *testing.T) {
	// The keys that every fault takes.
	accounted := []string{"name", "from", "until", "mentions"}
	fields := map[string]bool{}
	for field := range reflect.TypeFor[scenario.Fault]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		fields[key] = true
	}
	for _, traits := range faultkind.All() {
		accounted = append(accounted, traits.Name)
		accounted = append(accounted, traits.Options...)
		if effects[traits.Name] == nil {
			t.Errorf("%s has no effect", traits.Name)
		}
	}
	for _, key := range accounted {
		if !fields[key] {
			t.Errorf("scenario.Fault has no field for %s", key)
		}
	}
	for _, key := range slices.Concat(slices.Collect(maps.Keys(fields)), slices.Collect(maps.Keys(effects))) {
		if !slices.Contains(accounted, key) {
			t.Errorf("%s is in no row of the package faultkind", key)
		}
	}
}
