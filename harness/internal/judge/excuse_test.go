package judge_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// The trace is written out, since a real program's times would vary with the load.
func TestOnlyARepeatedRequestShowsPatience(t *testing.T) {
	file := filepath.Join(t.TempDir(), "plan.yaml")
	if err := os.WriteFile(file, []byte("apiVersion: tardy/v1\nkind: Scenario\nname: s\nsteps: [{name: gate, run: x}]\nfaults: [{late: cm/default/ca, mentions: ca}]"), 0o644); err != nil {
		t.Fatal(err)
	}
	p, err := plan.Read(file, 1)
	if err != nil {
		t.Fatal(err)
	}
	for second, want := range map[string]result.Verdict{"/first": result.Pass, "/another": result.Fail} {
		events, err := trace.Parse("trace.jsonl", strings.NewReader(fmt.Sprintf(`{"seq":1,"type":"trial","format":1,"explored":true}
{"seq":2,"type":"fault-begin","fault":1,"subjects":[{"label":"ca"}]}
{"seq":3,"type":"start","program":"gate"}
{"seq":4,"type":"miss","fault":1,"program":"gate","verb":"get","path":"/first"}
{"seq":5,"atNs":600000000,"type":"miss","fault":1,"program":"gate","verb":"get","path":%q}
{"seq":6,"atNs":610000000,"type":"exit","program":"gate","code":1,"output":["ca is missing"]}
{"seq":7,"atNs":610000000,"type":"step-end","program":"gate","check":"steps[0]"}
{"seq":8,"atNs":610000000,"type":"end"}`, second)))
		if err != nil {
			t.Fatal(err)
		}
		if got := judge.Trial(p, events); got.Verdict != want {
			t.Errorf("after /first and %s: got %+v, want %s", second, got, want)
		}
	}
}
