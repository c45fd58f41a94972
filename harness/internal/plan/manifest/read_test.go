package manifest_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
)

func configMap(name string) string {
	return `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "` + name + `"}}`
}

const inYAML = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"

func TestWhateverKubectlReads(t *testing.T) {
	for content, want := range map[string]string{
		"# intro\n\n" + inYAML + "--- # next\n\n" + configMap("b"):                              "a:3 b:8",
		configMap("a") + "\n" + configMap("b"):                                                  "a:1 b:2",
		configMap(`a\/\ud83d\ude00`):                                                            "a/😀:1",
		"\ufeff" + inYAML + "---\n\ufeff" + inYAML:                                              "a:1 a:5",
		strings.ReplaceAll(inYAML+"---\n"+inYAML, "\n", "\r\n"):                                 "a:1 a:5",
		`{"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "a"}}]}`: "a:1",
		"kind: List\nitems:\n-\n- " + configMap("a"):                                            "a:4",
		inYAML + "---\n# nothing\n---\n":                                                        "a:1",
	} {
		set, err := manifest.Load(plantest.Draw(t, "setup: [m.yaml]", map[string]string{"m.yaml": content}))
		var got []string
		for item := range set.All() {
			got = append(got, fmt.Sprint(item.GetName(), ":", item.At.Line))
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, %v; want %s", content, got, err, want)
		}
	}
}

func TestMistakesKeepTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		inYAML + "---\nkind: ConfigMap\ndata:\n\ta: b\n":                 "m.yaml:7: ",
		inYAML + "---\n\nkind: ConfigMap\n":                              "m.yaml:6: the object needs apiVersion",
		"kind: List\nitems:\n- " + configMap("a") + "\n- kind: Secret\n": "m.yaml:4: the object needs apiVersion",
		"kind: List\nitems:\n- " + configMap("a") + "\n- a: 1\n\tb: 2\n": "m.yaml:5: not valid YAML",
		"kind: List\nitems:\n- " + configMap("a") + "\n- b.yaml\n":       "m.yaml:4: item 2 of the list is not a Kubernetes object",
		`{"kind": "List", "items": [[` + configMap("a") + `]]}`:          "m.yaml:1: item 1 of the list is not a Kubernetes object",
		inYAML + "---\n- a\n": "m.yaml:5: this is not a Kubernetes object",
	} {
		_, err := manifest.Load(plantest.Draw(t, "setup: [m.yaml]", map[string]string{"m.yaml": content}))
		if !input.IsError(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v; want %s", content, err, want)
		}
	}
}

func TestTheLimitHoldsForKustomizationsAndCharts(t *testing.T) {
	files := map[string]string{
		"k/kustomization.yaml": "resources: [a.yaml, b.yaml]",
		"k/a.yaml":             inYAML,
		"k/b.yaml":             strings.Repeat(" ", input.MaxSize-10),
		"c/Chart.yaml":         "{apiVersion: v2, name: c, version: 1.0.0}",
		"c/templates/a.yaml":   `# {{ repeat 34000000 "x" }}`,
	}
	for _, setup := range []string{"k", "{chart: c}"} {
		_, err := manifest.Load(plantest.Draw(t, "setup: ["+setup+"]", files))
		if !input.IsError(err) || !strings.Contains(err.Error(), "larger than the limit of 32 MiB") {
			t.Errorf("%s gives %v", setup, err)
		}
	}
}

func TestGeneratedNames(t *testing.T) {
	generated := func(prefix string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: " + prefix + "}}"
	}
	body := "setup: [m.yaml, " + generated(strings.Repeat("x", 70)) + ", {apiVersion: v1, kind: ConfigMap, metadata: {name: own, generateName: a-}}]\n" +
		"steps: [{apply: m.yaml}]"
	load := func() (names []string) {
		set, err := manifest.Load(plantest.Draw(t, body, map[string]string{"m.yaml": generated("a-")}))
		if err != nil {
			t.Fatal(err)
		}
		for item := range set.All() {
			names = append(names, item.GetName())
		}
		return names
	}
	names := load()
	if !regexp.MustCompile(`^a-\w{5} x{58}\w{5} own a-\w{5}$`).MatchString(strings.Join(names, " ")) || names[0] == names[3] {
		t.Errorf("the names are %q", names)
	}
	if !slices.Equal(names, load()) {
		t.Error("the names differ from one run to the next")
	}
	_, err := manifest.Load(plantest.Draw(t, "setup: [{apiVersion: v1, kind: ConfigMap}]", nil))
	if !input.IsError(err) || !strings.Contains(err.Error(), "s.yaml:4: the object needs metadata.name or metadata.generateName") {
		t.Errorf("an object with neither gives %v", err)
	}
}
