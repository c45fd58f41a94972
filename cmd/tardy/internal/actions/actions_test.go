package actions

import (
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tardy/tardy/harness"
)

func TestALongAnnotationKeepsItsCommand(t *testing.T) {
	var log strings.Builder
	annotate(&log, harness.Trial{Again: "tardy run s.yaml", Findings: []harness.Finding{{Message: strings.Repeat("😀", 5000)}}})
	_, said, _ := strings.Cut(strings.TrimSpace(log.String())[2:], "::")
	said = strings.ReplaceAll(said, "%0A", "\n")
	if !strings.HasSuffix(said, "\nagain: tardy run s.yaml") || len(utf16.Encode([]rune(said))) > maxAnnotation {
		t.Errorf("got %d bytes, ending in %q", len(said), said[len(said)-40:])
	}
}

func TestTheSummaryShowsWhatIsLetThrough(t *testing.T) {
	known := harness.Trial{Scenario: "s", Verdict: harness.Pass, Findings: []harness.Finding{{ID: "converges-1", Message: "it <hangs>"}}}
	text := summary(&harness.Result{Trials: []harness.Trial{known, known}}, nil)
	if strings.Count(text, "s: it &lt;hangs&gt;  [converges-1]") != 1 || !strings.Contains(text, "2 passed (2 with a known failure)") {
		t.Errorf("got %s", text)
	}
	if strings.Contains(summary(&harness.Result{Trials: []harness.Trial{{Verdict: harness.Pass}}}, nil), "nown") {
		t.Error("a plain pass is shown as known")
	}
}
