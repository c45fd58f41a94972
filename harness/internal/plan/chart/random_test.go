package chart_test

import (
	"testing"

	"github.com/tardy/tardy/harness/internal/plan/chart"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
)

func TestRandomValuesStayUntilTheyAreForgotten(t *testing.T) {
	p := plantest.Draw(t, "setup: [{chart: c}]", map[string]string{
		"c/Chart.yaml":       "{apiVersion: v2, name: c, version: 1.0.0}",
		"c/templates/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: '{{ randAlphaNum 20 }}'}}",
	})
	c, err := chart.Open(p, "setup[0]", p.Setup[0].Chart)
	if err != nil {
		t.Fatal(err)
	}
	render := func() string {
		rendering, err := c.Render(t.Context(), chart.Target{Kubernetes: "1.34.3", Revision: 1}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return rendering.Documents[0].Text
	}
	first, second := render(), render()
	chart.ForgetRenderings()
	if third := render(); second != first || third == first {
		t.Errorf("got %q, %q and then %q", first, second, third)
	}
}
