package object_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/object"
)

func FuzzNames(f *testing.F) {
	for _, seed := range []string{"cm/demo/ca", "namespaces/demo", "widgets.example.com/a/b", "a//b", "pods", "a/b c", "a/b/c/d"} {
		f.Add(seed)
	}
	catalog := object.NewCatalog(object.Builtin())
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) (object.ID, error){object.ParseName, object.ParseCollection} {
			id, err := parse(text)
			if err != nil {
				continue
			}
			parts := slices.DeleteFunc([]string{id.Resource, id.Namespace, id.Name}, func(part string) bool { return part == "" })
			if strings.Join(parts, "/") != text {
				t.Fatalf("%q was read as %#v", text, id)
			}
			resolved, err := catalog.Resolve(id)
			if err == nil {
				again, err := catalog.Resolve(resolved)
				if again != resolved || err != nil {
					t.Fatalf("%q resolves to %#v, and that to %#v, %v", text, resolved, again, err)
				}
			}
		}
	})
}
