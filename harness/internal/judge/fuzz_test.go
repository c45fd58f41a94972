package judge_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// FuzzTraces checks that whatever is accepted as a trace can be judged and told.
func FuzzTraces(f *testing.F) {
	f.Add([]byte(`{"seq":1,"type":"trial","format":1}
{"seq":2,"type":"fault-begin","fault":1,"subjects":[{"label":"ca"}]}
{"seq":3,"type":"start","program":"install"}
{"seq":4,"type":"miss","fault":1,"program":"install","request":3,"byName":true,"subjects":[{"label":"ca"}]}
{"seq":5,"type":"exit","program":"install","code":1,"output":["no"]}
{"seq":6,"type":"step-end","program":"install","check":"steps[0]"}
{"seq":7,"type":"fault-end","fault":1,"message":"it arrives"}
{"seq":8,"type":"end"}`))
	p, err := plan.Read("../../../e2e/testdata/format-1/unserved-authorization-api-seed7/plan.yaml", 7)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		events, err := trace.Parse("trace.jsonl", bytes.NewReader(data))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "trace.jsonl:") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		outcome := judge.Trial(p, events)
		if len(outcome.Findings) > 0 && outcome.Verdict != result.Fail {
			t.Fatalf("a finding gave the verdict %s", outcome.Verdict)
		}
		timeline.Of(p, events)
	})
}
