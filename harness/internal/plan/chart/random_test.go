package chart_test

import (
	"testing"

	"github.com/tardy/tardy/harness/internal/plan/chart"
)

func TestRandomValuesStayUntilTheyAreForgotten(t *testing.T) {
	c := open(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: '{{ randAlphaNum 20 }}'}}")
	render := func() string {
		rendering, err := c.Render(t.Context(), target, nil)
		check(t, err)
		return rendering.Documents[0].Text
	}
	first, second := render(), render()
	chart.ForgetRenderings()
	if third := render(); second != first || third == first {
		t.Errorf("got %q, %q and then %q", first, second, third)
	}
}
