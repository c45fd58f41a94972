package run

import (
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func TestAPodThatLacksAFileIsToldHowToGetIt(t *testing.T) {
	for said, want := range map[string]bool{"open /crds: no such file or directory": true, "forbidden": false} {
		d := newDone(plantest.Draw(t, "operators: [{name: op, run: x}]", nil))
		d.Events = []trace.Event{{Type: trace.Exit, Program: "app", Pod: "app", Code: 1, Output: []string{said}}}
		if strings.Contains(unclean(d).Error(), "files: {") != want {
			t.Errorf("after %q it says %v", said, unclean(d))
		}
	}
}
