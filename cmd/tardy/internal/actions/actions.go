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
	"unicode/utf16"

	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

// GitHub shows ten error annotations of a step, cuts each at 4,096 UTF-16 units, and drops a summary of more than 1 MiB.
const (
	maxShown      = 10
	maxStoryRunes = 6000
	maxAnnotation = 4096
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
	for _, flaw := range result.Exploration.NewFlaws() {
		if flaw.Summary != "" {
			flaw.Trial.Reasons = append(slices.Clip(flaw.Trial.Reasons), flaw.Summary)
		}
		trials = append(trials, flaw.Trial)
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
	again := "\nagain: " + screen.Text(t.Again)
	t.Again = ""
	// It is the findings that are cut, and never the line that runs it again.
	said := utf16.Encode([]rune(screen.Text(t.Story())))
	said = said[:min(len(said), max(0, maxAnnotation-len(again)))]
	fmt.Fprintf(log, "::error %stitle=%s::%s\n", place, property(string(t.Verdict)+" "+t.Title()), message(string(utf16.Decode(said))+again))
}

// block is the one way in which a trial's words get into the summary. Markdown is not read inside it.
func block(text string) string {
	return "<pre>" + html.EscapeString(screen.Text(fmt.Sprintf("%.*s", maxStoryRunes, text))) + "</pre>\n\n"
}

func summary(result *harness.Result, trials []harness.Trial) string {
	text := fmt.Sprintf("### Tardy: %s\n\n%s", result.Verdict(), block(screen.Totals(result)))
	if result.Run != nil {
		text += block(result.Run.Origin())
	}
	report := result.Report
	if report != nil {
		if len(report.Missing) > 0 {
			text += "**Missing**\n\n" + block(strings.Join(report.Missing, "\n"))
		}
		for _, g := range report.Groups[:min(len(report.Groups), maxShown)] {
			heading := "**New failures**"
			if g.Known {
				heading = "**Known failures**"
			}
			text += heading + "\n\n" + block(strings.Join(slices.Concat([]string{g.Frequency()}, g.Signature, []string{g.Replay}), "\n"))
		}
	}
	for _, t := range trials {
		again := t.Again
		t.Again = ""
		text += block(strings.ToUpper(string(t.Verdict))+" "+t.Title()+"\n"+t.Story()) + "Run it again:\n\n" + block(again)
	}
	explored := result.Exploration
	if explored != nil && len(explored.Doubts) > 0 {
		text += "**Not settled**\n\n" + lines(explored.Doubts)
	}
	if explored != nil && len(explored.Warnings) > 0 {
		text += "**Warnings**\n\n" + lines(screen.Warnings(explored))
	}
	return text + letThrough(result)
}

// letThrough lists the findings that did not fail the run because they are known.
func letThrough(result *harness.Result) string {
	shown, absent := screen.Known(result)
	listed := map[[2]string]bool{}
	for _, t := range result.Trials {
		for _, finding := range t.Findings {
			key := [2]string{t.Scenario, finding.ID}
			if t.Verdict == harness.Pass && !listed[key] {
				listed[key] = true
				shown = append(shown, t.Scenario+": "+finding.String())
			}
		}
	}
	text := ""
	if len(shown) > 0 {
		text += "**Known failures that were let through**\n\n" + lines(shown)
	}
	if len(absent) > 0 {
		text += "**Findings that are " + result.AbsentKnown() + "**\n\n" + lines(absent)
	}
	return text
}

func lines(all []string) string {
	const most = 100
	text := ""
	for _, line := range all[:min(len(all), most)] {
		text += block(line)
	}
	if len(all) > most {
		text += fmt.Sprintf("result.json has %d more.\n\n", len(all)-most)
	}
	return text
}
