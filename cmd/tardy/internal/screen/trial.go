package screen

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/tardy/tardy/harness"
)

const (
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
	faint  = "2"
)

var verdicts = []struct {
	verdict       harness.Verdict
	colour, count string
}{
	{harness.Pass, green, "passed"}, {harness.Fail, red, "failed"}, {harness.Inconclusive, yellow, "inconclusive"}, {harness.Error, red, "could not be run"},
}

func (s *Screen) paint(colour, text string) string {
	if !s.colour {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// Trial prints a finished trial. One that passed gets its timeline only if verbose.
func (s *Screen) Trial(t harness.Trial, out string, verbose bool) {
	var text strings.Builder
	for _, style := range verdicts {
		if style.verdict == t.Verdict {
			fmt.Fprintf(&text, "%s %s  seed %d  %.1fs\n", s.paint(style.colour, strings.ToUpper(string(t.Verdict))), t.Scenario, t.Seed, float64(t.DurationMs)/1000)
		}
	}
	width := 0
	for _, finding := range t.Findings {
		width = max(width, len(finding.Judge))
	}
	line := func(colour, label, message string) {
		fmt.Fprintf(&text, "  %s %s\n", s.paint(colour, label), strings.ReplaceAll(Text(message), "\n", "\n      "))
	}
	detailed := t.Verdict != harness.Pass || verbose
	for i := 0; detailed && i < len(t.Timeline); i++ {
		line(faint, fmt.Sprintf("%.2fs ", float64(t.Timeline[i].AtMs)/1000), t.Timeline[i].Text)
	}
	for i := 0; detailed && i < len(t.Findings); i++ {
		line(red, fmt.Sprintf("%-*s ", width, t.Findings[i].Judge), t.Findings[i].Message)
	}
	// An error is printed once, as the run's last word.
	for i := 0; t.Verdict != harness.Error && i < len(t.Reasons); i++ {
		line(yellow, "why:", t.Reasons[i])
	}
	for _, note := range t.Notes {
		line(faint, "note:", note)
	}
	if detailed && t.Dir != "" {
		line(faint, "files:", filepath.Join(out, t.Dir))
		line(faint, "again:", t.Again)
	}
	s.print(func() {
		fmt.Fprint(s.results, text.String())
		s.printed = time.Now()
	})
}

// Summary prints the run's last line.
func (s *Screen) Summary(result *harness.Result, out string, took time.Duration) {
	counts := map[harness.Verdict]int{}
	for _, t := range result.Trials {
		counts[t.Verdict]++
	}
	var parts []string
	for _, style := range verdicts {
		if counts[style.verdict] > 0 || style.verdict == harness.Pass {
			parts = append(parts, fmt.Sprintf("%d %s", counts[style.verdict], style.count))
		}
	}
	if left := result.Planned - len(result.Trials); left > 0 {
		parts = append(parts, fmt.Sprintf("%d not run", left))
	}
	fmt.Fprintf(s.results, "%s in %.1fs; results are in %s\n", strings.Join(parts, ", "), took.Seconds(), Text(out))
}
