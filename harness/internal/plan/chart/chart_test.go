package chart_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan/chart"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
)

func open(t *testing.T, template string) *chart.Chart {
	t.Helper()
	p := plantest.Draw(t, "setup: [{chart: chart}]", map[string]string{
		"chart/Chart.yaml": "{apiVersion: v2, name: demo, version: 1.0.0}", "chart/templates/all.yaml": template,
	})
	c, err := chart.Open(p, "setup[0]", p.Setup[0].Chart)
	check(t, err)
	return c
}

var target = chart.Target{Kubernetes: "1.34.3", Revision: 1}

func TestAChartIsRenderedAgainOnlyWhenALookupFindsSomethingElse(t *testing.T) {
	c := open(t, `{kind: ConfigMap, metadata: {name: {{ (lookup "v1" "Secret" "default" "a").word }}-{{ randAlpha 20 }}}}`)
	name := func(word string) string {
		rendering, err := c.Render(t.Context(), target, func(chart.Lookup) (map[string]any, error) { return map[string]any{"word": word}, nil })
		check(t, err)
		return rendering.Documents[0].Name
	}
	first, again, other := name("one"), name("one"), name("two")
	if !strings.HasPrefix(first, "one-") || again != first || !strings.HasPrefix(other, "two-") {
		t.Errorf("got %s, %s and %s", first, again, other)
	}
}

func TestALookupThatFailsRefusesTheChart(t *testing.T) {
	_, err := open(t, `{{ lookup "v1" "Secret" "default" "a" }}`).Render(t.Context(), target, func(chart.Lookup) (map[string]any, error) {
		return nil, errors.New("forbidden")
	})
	if !input.IsError(err) || !strings.Contains(err.Error(), "forbidden") {
		t.Errorf("got %v", err)
	}
}
