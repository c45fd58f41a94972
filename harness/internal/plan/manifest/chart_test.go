package manifest_test

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
)

func hook(kind, name, annotations string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, annotations: {%s}}}\n", map[bool]string{true: "batch/v1", false: "v1"}[kind == "Job"], kind, name, annotations)
}

func loadChart(t *testing.T, options, templates string) ([]manifest.Item, error) {
	t.Helper()
	set, err := manifest.Load(plantest.Draw(t, "setup: [{chart: chart, "+options+"}]", map[string]string{
		"chart/Chart.yaml": "{apiVersion: v2, name: demo, version: 1.0.0}", "chart/values.yaml": "{size: 1, colour: red}", "chart/templates/all.yaml": templates,
		"chart/crds/widgets.yaml": "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}}",
		"big.yaml":                "{size: 2, colour: blue}",
	}))
	return set[manifest.Setup], err
}

func TestAForecastHasWhatAnInstallBrings(t *testing.T) {
	items, err := loadChart(t, "namespace: shop", hook("Job", "after", "helm.sh/hook: post-install")+hook("ConfigMap", "plain", "")+
		hook("ServiceAccount", "early", "helm.sh/hook: pre-install")+hook("Pod", "test", "helm.sh/hook: test")+hook("Job", "upgrade", "helm.sh/hook: pre-upgrade"))
	var got []string
	for _, item := range items {
		got = append(got, path.Join(item.Chart, item.GetNamespace(), item.GetName()))
	}
	want := []string{"setup[0]/widgets.example.com", "setup[0]/shop/plain", "setup[0]/shop/early", "setup[0]/shop/after", "shop"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestValuesAndTheVersionReachTheTemplates(t *testing.T) {
	items, err := loadChart(t, "release: mine, values: [big.yaml], set: {size: 3000000}",
		hook("ConfigMap", `"{{ .Release.Name }}-{{ .Values.colour }}-{{ .Values.size }}-{{ .Capabilities.KubeVersion.Minor }}"`, ""))
	if err != nil || items[1].GetName() != "mine-blue-3000000-34" {
		t.Errorf("got %v and %v", items, err)
	}
}

func TestNumbersAndNullsKeepTheirKinds(t *testing.T) {
	items, err := loadChart(t, "values: [big.yaml], set: {whole: 2, colour: null}",
		hook("ConfigMap", `"{{ kindOf .Values.size }}-{{ kindOf .Values.whole }}-{{ kindOf .Values.colour }}"`, ""))
	if err != nil || items[1].GetName() != "float64-int64-invalid" {
		t.Errorf("got %v and %v", items, err)
	}
}

func TestAReleasesNamespaceHasHelmsLabel(t *testing.T) {
	items, err := loadChart(t, "namespace: shop", "")
	if err != nil || items[1].GetLabels()["name"] != "shop" {
		t.Errorf("got %v and %v", items, err)
	}
}

func TestAKustomizationInflatesItsChartsWithHelm(t *testing.T) {
	p := plantest.Draw(t, "setup: [app]", map[string]string{
		"app/kustomization.yaml": "{namePrefix: my-, helmCharts: [{name: demo, releaseName: one}]}", "app/charts/demo/values.yaml": "{}",
	})
	tools := t.TempDir()
	t.Setenv("PATH", tools)
	_, err := manifest.Load(p)
	if !input.IsError(err) || !regexp.MustCompile(`s.yaml:4: .*has helmCharts.*not on PATH`).MatchString(err.Error()) {
		t.Errorf("without helm, got %v", err)
	}
	const helm = "#!/bin/sh\nif [ $1 = version ]; then echo v3.19.0; else echo \"{apiVersion: v1, kind: ConfigMap, metadata: {name: $2}}\"; fi"
	err = os.WriteFile(filepath.Join(tools, "helm"), []byte(helm), 0o755)
	if err != nil {
		t.Fatal(err)
	}
	set, err := manifest.Load(p)
	if err != nil || set[manifest.Setup][0].GetName() != "my-one" {
		t.Errorf("got %v and %v", set, err)
	}
}

func TestABrokenChartIsRefusedWithThePlaceAndTheCause(t *testing.T) {
	for templates, want := range map[string]string{
		`{{ required "give a host" .Values.host }}`: `s.yaml:4: .*all.yaml:1.*give a host`,
		"\n{{ if }}": `s.yaml:4: .*all.yaml:2`,
		`{{ range until 99999 }}{{ repeat 9999999 "x" }}{{ end }}`: `s.yaml:4: .*too large: .* MiB of memory`,
		"kind: [": `s.yaml:4: .*all.yaml`,
	} {
		_, err := loadChart(t, "", templates)
		if !input.IsError(err) || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("%q gives %v, want /%s/", templates, err, want)
		}
	}
}

func TestAForecastLooksUpWhatComesBeforeTheChart(t *testing.T) {
	const licence = "{apiVersion: v1, kind: Secret, metadata: {name: licence}, stringData: {plan: gold}}"
	files := map[string]string{
		"chart/Chart.yaml":         "{apiVersion: v2, name: demo, version: 1.0.0}",
		"chart/templates/all.yaml": hook("ConfigMap", `{{ (required "no licence" (lookup "v1" "Secret" "default" "licence").data).plan | b64dec }}`, ""),
	}
	set, releases, err := manifest.LoadWithReleases(plantest.Draw(t, "setup: ["+licence+", {chart: chart}]", files))
	if err != nil || releases[0].NeedsCluster || set[manifest.Setup][1].GetName() != "gold" {
		t.Errorf("after the Secret, got %v and %v", set, err)
	}
	set, releases, err = manifest.LoadWithReleases(plantest.Draw(t, "setup: [{chart: chart}]", files))
	if err != nil || !releases[0].NeedsCluster || len(set[manifest.Setup]) > 0 {
		t.Errorf("without the Secret, got %v and %v", set, err)
	}
}

func TestAStepsForecastHasTheHooksThatWillRun(t *testing.T) {
	set, err := manifest.Load(plantest.Draw(t, "setup: [{chart: chart}]\nsteps: [{chart: chart}, {uninstall: demo}, {chart: chart}]", map[string]string{
		"chart/Chart.yaml": "{apiVersion: v2, name: demo, version: 1.0.0}",
		"chart/templates/all.yaml": hook("Job", "install", "helm.sh/hook: pre-install") + hook("Job", `"upgrade-{{ .Release.Revision }}"`, "helm.sh/hook: post-upgrade") +
			hook("Job", "delete", "helm.sh/hook: pre-delete"),
	}))
	for path, want := range map[string][]string{"steps[0]": {"upgrade-2", "delete"}, "steps[2]": {"install", "delete"}} {
		var got []string
		for _, item := range set[path] {
			got = append(got, item.GetName())
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s has %q and %v", path, got, err)
		}
	}
}

func TestARemovalOfWhatCannotBeThereIsRefused(t *testing.T) {
	for step, want := range map[string]string{
		"uninstall: dem":       `steps\[0\].uninstall: no chart is installed as "dem".*"demo"`,
		"uninstall: demo":      "in each of default and shop; write NAMESPACE/demo",
		"uninstall: shop/demo": "<nil>",
		"delete: none.yaml":    `steps\[0\].delete: cannot read .*none.yaml`,
		"delete: unnamed.yaml": "unnamed.yaml:1: an object with only a generateName",
	} {
		_, err := manifest.Load(plantest.Draw(t, "setup: [{chart: chart}, {chart: chart, namespace: shop}]\nsteps: [{"+step+"}]", map[string]string{
			"chart/Chart.yaml": "{apiVersion: v2, name: demo, version: 1.0.0}", "unnamed.yaml": "{apiVersion: v1, kind: Secret, metadata: {generateName: a}}",
		}))
		if !regexp.MustCompile(want).MatchString(fmt.Sprint(err)) {
			t.Errorf("%s gives %v, want /%s/", step, err, want)
		}
	}
}

func TestOnlyAnExistingClusterMayHaveWhatAForecastLacks(t *testing.T) {
	files := map[string]string{
		"chart/Chart.yaml":         "{apiVersion: v2, name: demo, version: 1.0.0}",
		"chart/templates/all.yaml": `{{ if not (.Capabilities.APIVersions.Has "route.openshift.io/v1") }}{{ fail "no routes" }}{{ end }}`,
	}
	for cluster, isRefused := range map[string]bool{"embedded": true, "existing": false} {
		_, err := manifest.Load(plantest.Draw(t, "cluster: {type: "+cluster+"}\nsetup: [{chart: chart}]", files))
		if input.IsError(err) != isRefused {
			t.Errorf("for the %s cluster, got %v", cluster, err)
		}
	}
}
