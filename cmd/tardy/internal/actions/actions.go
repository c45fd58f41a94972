// Package actions tells GitHub Actions of a result, by annotations and a step summary.
package actions

import (
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

// GitHub shows ten error annotations of a step, and drops a summary of more than 1 MiB.
const (
	maxShown      = 10
	maxStoryRunes = 6000
)

// Tell does nothing outside GitHub Actions.
func Tell(log io.Writer, result *harness.Result) error {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	trials := notable(result)
	for _, t := range trials {
		annotate(log, t)
	}
	for i := 0; result.Report != nil && i < min(maxShown, len(result.Report.Missing)); i++ {
		fmt.Fprintf(log, "::error title=Tardy::%s\n", message(result.Report.Missing[i]))
	}
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("cannot write the step summary: %w", err)
	}
	_, err = file.WriteString(summary(result, trials))
	return errors.Join(err, file.Close())
}

// notable returns explore's findings, and of the other trials the first of each scenario and verdict that did not pass.
func notable(result *harness.Result) []harness.Trial {
	var trials []harness.Trial
	for i := 0; result.Exploration != nil && i < len(result.Exploration.Flaws); i++ {
		trials = append(trials, result.Exploration.Flaws[i].Trial)
	}
	for _, t := range result.Trials {
		alike := func(other harness.Trial) bool { return other.Scenario == t.Scenario && other.Verdict == t.Verdict }
		if t.Verdict != harness.Pass && t.Counts() && !slices.ContainsFunc(trials, alike) {
			trials = append(trials, t)
		}
	}
	return trials[:min(len(trials), maxShown)]
}

func message(text string) string {
	return strings.NewReplacer("%", "%25", "\n", "%0A").Replace(screen.Text(fmt.Sprintf("%.*s", maxStoryRunes, text)))
}

func property(text string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(message(text))
}

func annotate(log io.Writer, t harness.Trial) {
	place := ""
	if t.File != "" {
		place = fmt.Sprintf("file=%s,line=%d,", property(t.File), max(1, t.Line))
	}
	t.Timeline = nil
	t.Notes = nil
	fmt.Fprintf(log, "::error %stitle=%s::%s\n", place, property(string(t.Verdict)+" "+t.Title()), message(t.Story()))
}

// block is the one way in which a trial's words get into the summary. Markdown is not read inside it.
func block(text string) string {
	return "<pre>" + html.EscapeString(screen.Text(fmt.Sprintf("%.*s", maxStoryRunes, text))) + "</pre>\n\n"
}

func summary(result *harness.Result, trials []harness.Trial) string {
	text := fmt.Sprintf("### Tardy: %s\n\n%s", result.Verdict(), block(screen.Totals(result)))
	report := result.Report
	if report != nil {
		if len(report.Missing) > 0 {
			text += "**Missing**\n\n" + block(strings.Join(report.Missing, "\n"))
		}
		for _, g := range report.Groups[:min(len(report.Groups), maxShown)] {
			text += fmt.Sprintf("**%d failures in %d trials** (%.1f%% to %.1f%%)\n\n", g.Failures, g.Trials, 100*g.Low, 100*g.High) +
				block(strings.Join(append(slices.Clone(g.Signature), g.Replay), "\n"))
		}
	}
	for _, t := range trials {
		again := t.Again
		t.Again = ""
		text += block(strings.ToUpper(string(t.Verdict))+" "+t.Title()+"\n"+t.Story()) + "Run it again:\n\n" + block(again)
	}
	return text
}
