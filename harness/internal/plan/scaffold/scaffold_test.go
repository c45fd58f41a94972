package scaffold_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tardy/tardy/harness/internal/plan/scaffold"
)

func pod(name, image string, hostNetwork bool) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {hostNetwork: %t, containers: [{name: controller, image: example.com/%s}]}}\n",
		name, hostNetwork, image)
}

func TestOnlyWhatCanRunIsProposed(t *testing.T) {
	files := fstest.MapFS{}
	for name, content := range map[string]string{
		"charts/broken/Chart.yaml":        "name: [",
		"charts/shop/Chart.yaml":          "{apiVersion: v2, name: shop, version: 1.0.0}",
		"charts/shop/templates/all.yaml":  pod("a", "controller", false) + pod("b", "foreign", false) + pod("c", "agent", true),
		"config/plain/kustomization.yaml": "namespace: shop-system",
		"controller/main.go":              "package main",
		"agent/main.go":                   "package main",
	} {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	folder := t.TempDir()
	err := os.CopyFS(folder, files)
	if err != nil {
		t.Fatal(err)
	}
	path, _, err := scaffold.Write(folder)
	if err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile(path)
	for _, want := range []string{
		"\n  - chart: charts/shop\n    namespace: shop-system\n",
		"\n  # example.com/agent: \"go:./agent\"\n  example.com/controller: \"go:./controller\"\n  # example.com/foreign: pull\n",
	} {
		if err != nil || !strings.Contains(string(written), want) {
			t.Errorf("%q is not in\n%s\n%v", want, written, err)
		}
	}
}

func TestTheOnlyCommandLeftGoesToAnImageThatItIsNamedFor(t *testing.T) {
	folder := t.TempDir()
	err := os.CopyFS(folder, fstest.MapFS{
		"manifests/all.yaml":          {Data: []byte(pod("a", "acme-shop", false) + pod("b", "dashboard", false) + pod("c", "foreign", false))},
		"cmd/shop-controller/main.go": {Data: []byte("package main")},
		"cmd/dashboard/main.go":       {Data: []byte("package main")},
	})
	if err != nil {
		t.Fatal(err)
	}
	path, _, err := scaffold.Write(folder)
	if err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile(path)
	const want = "example.com/acme-shop: \"go:./cmd/shop-controller\"\n  example.com/dashboard: \"go:./cmd/dashboard\"\n  # example.com/foreign: pull\n"
	if err != nil || !strings.Contains(string(written), want) {
		t.Errorf("%q is not in\n%s\n%v", want, written, err)
	}
}

func TestASampleThatWasNeverFilledInIsPointedOut(t *testing.T) {
	for spec, want := range map[string]bool{"  # TODO(user): Add fields here": true, "  size: 1": false} {
		folder := t.TempDir()
		err := os.CopyFS(folder, fstest.MapFS{
			"charts/shop/Chart.yaml":         {Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0}")},
			"charts/shop/templates/all.yaml": {Data: []byte(pod("a", "controller", false))},
			"config/samples/shop.yaml":       {Data: []byte("apiVersion: example.com/v1\nkind: Shop\nmetadata: {name: s}\nspec:\n" + spec)},
		})
		if err != nil {
			t.Fatal(err)
		}
		_, advice, err := scaffold.Write(folder)
		if err != nil || strings.Contains(strings.Join(advice, "\n"), "The sample Shop s has an empty spec") != want {
			t.Errorf("with %q the advice is %q, %v", spec, advice, err)
		}
	}
}
