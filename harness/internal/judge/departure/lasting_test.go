package departure_test

import (
	"testing"

	"github.com/tardy/tardy/harness/internal/judge/departure"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
)

func TestOnlyAComplaintThatOutlastsTheWorkIsLasting(t *testing.T) {
	p := plantest.Draw(t, `operators: [{name: op, run: "true"}]`, nil)
	const fails = "log cannot find the helper; "
	for items, want := range map[string]string{
		"create a; " + fails + fails + "wait; " + fails + "update a idle": "cannot find the helper",
		fails + fails + "wait; " + fails + "create a":                     "",
		"create a; " + fails + fails + fails + "get a":                    "",
		"create a; wait; " + fails + fails + "get a":                      "",
		"create a; wait; " + fails + fails + fails + "get a":              "",
		"create a; " + fails + "wait; " + fails + "get a":                 "",
		"create a; log synced; log synced; wait; log synced":              "",
		"create a; wait; log synced; log synced; log synced":              "",
	} {
		if got := departure.LastingComplaint(p, tell(items), "op"); got != want {
			t.Errorf("%s: got %q, want %q", items, got, want)
		}
	}
}
