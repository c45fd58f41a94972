package explore

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
)

func TestBlame(t *testing.T) {
	// stoppedTrial has a test that gives up after 3 s, and a cluster that is in order at another time.
	stoppedTrial := func(inOrder time.Duration, change func(*run.Done)) result.Blame {
		done := &run.Done{}
		done.Plan, done.Verdict = plantest.Draw(t, "steps: [{name: e2e, test: x}]\nfaults: [{hold: {verb: patch}, until: {missed: 1, then: 8s}}]", nil), result.Pass
		done.Events = []trace.Event{
			{Seq: 1, Type: trace.Miss, Program: "op", Fault: 1},
			{Seq: 2, Type: trace.Request, Program: "e2e", Verb: "get", Object: object.Pods.ID("a", "a")},
			{Seq: 3, Type: trace.Response, Program: "e2e", Verb: "get", Request: 2, Code: 404, At: 3 * time.Second},
			{Seq: 4, Type: trace.Exit, Program: "e2e", At: 4 * time.Second},
			{Seq: 5, Type: trace.Check, Check: trace.SameEnd, At: inOrder},
			{Seq: 6, Type: trace.FaultEnd, Fault: 1, At: 9 * time.Second},
			{Seq: 7, Type: trace.End},
		}
		change(done)
		return blameIn(done, strings.Join(done.Notes, ""))
	}
	for _, c := range []struct {
		inOrder     time.Duration
		change      func(*run.Done)
		whose, says string
	}{
		{8 * time.Second, func(*run.Done) {}, result.TheTest, "wait 5.0s longer (with a fault of 8s)"},
		{time.Second, func(*run.Done) {}, "", "in order by the time that the test gives up"},
		{time.Second, func(d *run.Done) { d.Events[0].Program = "e2e" }, result.TheTest, "wait 6.0s longer"},
		{time.Second, func(d *run.Done) { d.Events[1].Verb, d.Events[2].Verb, d.Events[2].Code = "update", "update", 409 }, result.TheTest, "gets a 409"},
		{8 * time.Second, func(d *run.Done) { d.Findings = []result.Finding{{Message: "no pod"}} }, result.TheOperator, "no pod"},
		{8 * time.Second, func(d *run.Done) { d.Findings, d.Notes = []result.Finding{{Message: "no pod"}}, []string{"runs vary"} }, "", "no pod, but runs vary"},
		{8 * time.Second, func(d *run.Done) { d.End().Differences = []string{"no label"} }, "", "no label"},
		{8 * time.Second, func(d *run.Done) { d.Verdict, d.Reasons = result.Inconclusive, []string{"too busy"} }, "", "too busy"},
	} {
		NewWithT(t).Expect(stoppedTrial(c.inOrder, c.change)).To(And(HaveField("Whose", c.whose), HaveField("Why", ContainSubstring(c.says))))
	}
}
