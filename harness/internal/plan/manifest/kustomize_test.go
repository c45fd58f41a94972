package manifest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/input"
)

func TestAKustomizationIsBuiltAgainOnlyOnceAFileOfItHasChanged(t *testing.T) {
	folder := t.TempDir()
	write := func(name, content string) {
		err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600)
		if err != nil {
			t.Fatal(err)
		}
	}
	built := func() *byte {
		b, err := currentBuild(folder, input.Position{})
		if err != nil {
			t.Fatal(err)
		}
		return &b.objects[0][0]
	}
	write("kustomization.yaml", "resources: [one.yaml]")
	write("one.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: old}}")
	first := built()
	write("unlisted.yaml", "{}")
	if built() != first {
		t.Error("it was built again for a file that it does not use")
	}
	write("one.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: new}}")
	items, err := kustomize(folder, input.Position{})
	if err != nil || items[0].GetName() != "new" {
		t.Errorf("after a change it gave %v, with %v", items, err)
	}
}
