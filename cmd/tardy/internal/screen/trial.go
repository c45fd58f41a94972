package screen

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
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
	s.trial(t, out, t.Verdict != harness.Pass || verbose, harness.Flaw{})
}

// Flaw prints a shrunk trial, and where its scenario is.
func (s *Screen) Flaw(flaw harness.Flaw, out string) {
	var facts []string
	if flaw.Runs > 0 {
		facts = append(facts, fmt.Sprintf("it showed in %d of %d runs", flaw.Showed, flaw.Runs))
	}
	switch len(flaw.ConfirmedOn) {
	case 1:
		facts = append(facts, "it was confirmed on the skipping clock only")
	case 2:
		facts = append(facts, "it was confirmed on both the skipping and the real clock")
	}
	if len(facts) > 0 {
		flaw.Trial.Notes = append(slices.Clip(flaw.Trial.Notes), strings.Join(facts, "; "))
	}
	s.trial(flaw.Trial, out, true, flaw)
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
		s.trial(t, out, true, harness.Flaw{})
	}
	s.told[way] = true
}

func (s *Screen) trial(t harness.Trial, out string, detailed bool, flaw harness.Flaw) {
	var text strings.Builder
	for _, style := range verdicts {
		if style.verdict == t.Verdict {
			fmt.Fprintf(&text, "%s %s  %s  %s\n", s.paint(style.colour, strings.ToUpper(string(t.Verdict))), Text(t.Scenario), Text(cmp.Or(t.Faults, fmt.Sprint("seed ", t.Seed))), t.Took())
		}
	}
	if flaw.Summary != "" {
		fmt.Fprintf(&text, "  %s\n", Text(flaw.Summary))
	}
	t.Findings = harness.Condensed(t.Findings)
	width := 0
	for _, finding := range t.Findings {
		width = max(width, len(finding.Judge))
	}
	line := func(colour, label, message string) {
		fmt.Fprintf(&text, "  %s %s\n", s.paint(colour, label), strings.ReplaceAll(Text(message), "\n", "\n      "))
	}
	for i := 0; detailed && i < len(t.Timeline); i++ {
		line(faint, t.Timeline[i].When()+" ", t.Timeline[i].Text)
	}
	for i := 0; detailed && i < len(t.Findings); i++ {
		line(red, fmt.Sprintf("%-*s ", width, t.Findings[i].Judge), t.Findings[i].String())
	}
	for i := 0; !detailed && i < len(t.Findings); i++ {
		line(yellow, "known:", t.Findings[i].String())
	}
	for _, warning := range harness.Condensed(t.Warnings) {
		line(yellow, "warning:", warning.String())
	}
	// An error is printed once, as the run's last word.
	for i := 0; t.Verdict != harness.Error && i < len(t.Reasons); i++ {
		line(yellow, "why:", t.Reasons[i])
	}
	for _, doubt := range t.Doubts {
		line(yellow, "besides:", doubt)
	}
	for _, note := range t.Notes {
		line(faint, "note:", note)
	}
	if detailed && t.Dir != "" {
		line(faint, "files:", filepath.Join(out, t.Dir))
		if flaw.CheckedIn != "" {
			line(faint, "scenario that is checked in:", flaw.CheckedIn)
		} else if flaw.Scenario != "" {
			line(faint, "scenario to check in:", filepath.Join(out, flaw.Scenario))
		}
		line(faint, "again:", t.Again)
	}
	s.print(func() {
		fmt.Fprint(s.results, text.String())
		s.printed = time.Now()
	})
}
