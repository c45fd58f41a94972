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

// initIn returns the scenario that is written for a project with the files, and the advice.
func initIn(t *testing.T, contents map[string]string) (written, advice string) {
	t.Helper()
	files := fstest.MapFS{}
	for name, content := range contents {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	folder := t.TempDir()
	err := os.CopyFS(folder, files)
	if err != nil {
		t.Fatal(err)
	}
	path, lines, err := scaffold.Write(folder)
	if err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content), strings.Join(lines, "\n")
}

func TestOnlyWhatCanRunIsProposed(t *testing.T) {
	written, _ := initIn(t, map[string]string{
		"charts/broken/Chart.yaml":        "name: [",
		"charts/shop/Chart.yaml":          "{apiVersion: v2, name: shop, version: 1.0.0}",
		"charts/shop/templates/all.yaml":  pod("a", "controller", false) + pod("b", "foreign", false) + pod("c", "agent", true),
		"config/plain/kustomization.yaml": "namespace: shop-system",
		"controller/main.go":              "package main",
		"agent/main.go":                   "package main",
	})
	for _, want := range []string{
		"\n  - chart: charts/shop\n    namespace: shop-system\n",
		"\n  # example.com/agent: \"go:./agent\"\n  example.com/controller: \"go:./controller\"\n  # example.com/foreign: pull\n",
	} {
		if !strings.Contains(written, want) {
			t.Errorf("%q is not in\n%s", want, written)
		}
	}
}

func TestTheOnlyCommandLeftGoesToAnImageThatItIsNamedFor(t *testing.T) {
	written, _ := initIn(t, map[string]string{
		"manifests/all.yaml":          pod("a", "acme-shop", false) + pod("b", "dashboard", false) + pod("c", "foreign", false),
		"cmd/shop-controller/main.go": "package main",
		"cmd/dashboard/main.go":       "package main",
	})
	const want = "example.com/acme-shop: \"go:./cmd/shop-controller\"\n  example.com/dashboard: \"go:./cmd/dashboard\"\n  # example.com/foreign: pull\n"
	if !strings.Contains(written, want) {
		t.Errorf("%q is not in\n%s", want, written)
	}
}

func TestASampleThatWasNeverFilledInIsPointedOut(t *testing.T) {
	for spec, want := range map[string]bool{"  # TODO(user): Add fields here": true, "  size: 1": false} {
		_, advice := initIn(t, map[string]string{
			"charts/shop/Chart.yaml":         "{apiVersion: v2, name: shop, version: 1.0.0}",
			"charts/shop/templates/all.yaml": pod("a", "controller", false),
			"config/samples/shop.yaml":       "apiVersion: example.com/v1\nkind: Shop\nmetadata: {name: s}\nspec:\n" + spec,
		})
		if strings.Contains(advice, "The sample Shop s has an empty spec") != want {
			t.Errorf("with %q the advice is %q", spec, advice)
		}
	}
}

func TestAnOverlayIsFoundWhereverItIs(t *testing.T) {
	for overlay, want := range map[string]string{"variants/default-plain": "variants/default-plain", "variants/plain": "variants/whole"} {
		written, _ := initIn(t, map[string]string{
			"parts/pod/kustomization.yaml":      "resources: [pod.yaml]",
			"parts/pod/pod.yaml":                pod("a", "controller", false),
			overlay + "/kustomization.yaml":     "resources: [../../parts/pod]",
			"variants/whole/kustomization.yaml": "{resources: [../../parts/pod], configMapGenerator: [{name: more}]}",
		})
		if !strings.Contains(written, "setup:\n  - "+want+"\n") {
			t.Errorf("%s is not the setup of\n%s", want, written)
		}
	}
}

func TestTheOnlyImageGetsTheProjectsOwnCommandUnlessAnotherIsNamedForIt(t *testing.T) {
	for other, want := range map[string]string{"support/tool": "go:./cmd", "support/engine": "go:./support/engine"} {
		written, _ := initIn(t, map[string]string{"manifests/all.yaml": pod("a", "engine", false), "cmd/main.go": "package main", other + "/main.go": "package main"})
		if !strings.Contains(written, `example.com/engine: "`+want+`"`) {
			t.Errorf("%s is not in\n%s", want, written)
		}
	}
}

func TestANamespaceIsAddedUnlessTheKustomizationHasIt(t *testing.T) {
	for own, want := range map[string]bool{"": true, "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}": false} {
		written, _ := initIn(t, map[string]string{
			"deploy/kustomization.yaml": "{namespace: shop, resources: [all.yaml]}", "deploy/all.yaml": pod("a", "controller", false) + own,
		})
		if strings.Contains(written, `kind: Namespace, metadata: {name: "shop"}}`) != want {
			t.Errorf("with %q it is\n%s", own, written)
		}
	}
}
