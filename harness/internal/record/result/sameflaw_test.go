package result_test

import (
	"testing"

	"github.com/tardy/tardy/harness/internal/record/result"
)

func flawUnder(under, object, field string) result.Flaw {
	finding := result.Finding{Judge: "same-end", Rule: "differs", Object: object, Field: field}.WithID()
	return result.Flaw{IDs: []string{finding.ID}, Trial: result.Trial{Under: []string{under}, Findings: []result.Finding{finding}}}
}

func TestWhichFlawsAreOne(t *testing.T) {
	const a, b = "widgets/default/a", "widgets/default/b"
	first := flawUnder("failure "+a, a, "status.ready")
	for _, c := range []struct {
		text        string
		one, other  result.Flaw
		wantedCount int
	}{
		{"another finding under the same fault", first, flawUnder("failure "+a, b, "spec.size"), 1},
		{"the same harm to another object of the resource", first, flawUnder("failure "+b, b, "status.ready"), 1},
		{"another field", first, flawUnder("failure "+b, b, "status.size"), 2},
		{"another family", first, flawUnder("absence "+b, b, "status.ready"), 2},
		{"another resource", first, flawUnder("failure gadgets/default/b", "gadgets/default/b", "status.ready"), 2},
		{"two inputs of one object", flawUnder("absence secrets/default/x", a, "status.ready"), flawUnder("absence secrets/default/y", a, "status.ready"), 2},
	} {
		if got := len(result.Together([]result.Flaw{c.one, c.other})); got != c.wantedCount {
			t.Errorf("%s: got %d flaws, want %d", c.text, got, c.wantedCount)
		}
	}
}
