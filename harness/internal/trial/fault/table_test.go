package fault

import (
	"bytes"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/scenario"
)

// A fault is a field, a row, an effect and an entry in the manual.
func TestEveryFaultIsComplete(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/faults.md")
	if err != nil {
		t.Fatal(err)
	}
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
		if !bytes.Contains(page, []byte("| `"+traits.Name+": ")) {
			t.Errorf("%s is not in the table of docs/faults.md", traits.Name)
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
