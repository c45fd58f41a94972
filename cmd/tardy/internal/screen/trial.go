package screen

import (
	"cmp"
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
	cyan   = "36"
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

// Trial prints a finished trial. Unless verbose, one that passed gets no timeline, and one whose cause
// is known at most mostLines.
func (s *Screen) Trial(t harness.Trial, out string, verbose bool) {
	shown := whole
	switch {
	case verbose:
	case t.Verdict == harness.Pass:
		shown = verdictOnly
	case t.Departure != nil:
		shown = brief
	}
	s.trial(t, out, shown, harness.Flaw{})
}

// Replayed prints a trial in full only if it is the first to end in its way.
func (s *Screen) Replayed(t harness.Trial, out string) {
	way := string(t.Verdict)
	for _, finding := range t.Findings {
		way += " " + finding.ID
	}
	if s.told == nil {
		s.told = map[string]bool{}
	}
	if !s.told[way] {
		s.trial(t, out, whole, harness.Flaw{})
	}
	s.told[way] = true
}

// extent is how much of a trial is printed.
type extent int

const (
	verdictOnly extent = iota
	// brief fits a failure into mostLines.
	brief
	whole
)

func (s *Screen) trial(t harness.Trial, out string, shown extent, flaw harness.Flaw) {
	lines := linesOf(t, out, shown != verdictOnly, flaw)
	more := ""
	if shown == brief {
		count := len(lines)
		lines = fit(lines, mostLines-1)
		if len(lines) < count {
			more = "  " + s.paint(faint, "("+counted(count-len(lines), "more line")+" in report.html)")
		}
	}
	var text strings.Builder
	for _, style := range verdicts {
		if style.verdict == t.Verdict {
			title := Text(t.Scenario + "  " + cmp.Or(t.Faults, fmt.Sprint("seed ", t.Seed)))
			fmt.Fprintf(&text, "%s %s  %s%s\n", s.paint(style.colour, strings.ToUpper(string(t.Verdict))), title, t.Took(), more)
		}
	}
	for _, l := range lines {
		if l.label != "" {
			l.label = s.paint(l.colour, l.label) + " "
		}
		fmt.Fprintf(&text, "  %s%s\n", l.label, strings.ReplaceAll(Text(l.text), "\n", "\n      "))
	}
	s.print(func() {
		fmt.Fprint(s.results, text.String())
		s.printed = time.Now()
	})
}

func linesOf(t harness.Trial, out string, detailed bool, flaw harness.Flaw) []line {
	var lines []line
	add := func(worth worth, colour, label, text string) { lines = append(lines, line{worth, colour, label, text}) }
	if flaw.Summary != "" {
		add(always, "", "", flaw.Summary)
	}
	for i := 0; detailed && i < len(t.Timeline); i++ {
		add(worthOfMoment(t, i), faint, t.Timeline[i].When()+" ", t.Timeline[i].Text)
	}
	findings := harness.Condensed(t.Findings)
	width := 0
	for _, finding := range findings {
		width = max(width, len(finding.Judge))
	}
	for i, finding := range findings {
		if detailed {
			add(worthOfFinding(i), red, fmt.Sprintf("%-*s ", width, finding.Judge), finding.String())
		} else {
			add(always, yellow, "known:", finding.String())
		}
	}
	for _, cause := range t.Departure.Lines() {
		isFurther := lines != nil && lines[len(lines)-1].label == cause.Label
		add(worthOfCause(isFurther), cyan, cause.Label, cause.Text)
	}
	for _, warning := range harness.Condensed(t.Warnings) {
		add(aside, yellow, "warning:", warning.String())
	}
	// An error is printed once, as the run's last word.
	for i := 0; t.Verdict != harness.Error && i < len(t.Reasons); i++ {
		add(needed, yellow, "why:", t.Reasons[i])
	}
	for _, doubt := range t.Doubts {
		add(helpful, yellow, "besides:", doubt)
	}
	for _, note := range t.Notes {
		add(worthOfNote(note), faint, "note:", note)
	}
	if sureness(flaw) != "" {
		add(helpful, faint, "note:", sureness(flaw))
	}
	if !detailed || t.Dir == "" {
		return lines
	}
	// The line that replays a flaw names its folder already.
	if flaw.Scenario == "" || !strings.Contains(t.Again, t.Dir) {
		add(always, faint, "files:", filepath.Join(out, t.Dir))
	}
	if flaw.CheckedIn != "" {
		add(always, faint, "scenario that is checked in:", flaw.CheckedIn)
	} else if flaw.Scenario != "" {
		add(always, faint, "scenario to check in:", filepath.Join(out, flaw.Scenario))
	}
	add(always, faint, "again:", t.Again)
	return lines
}
