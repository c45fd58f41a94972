package screen

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tardy/tardy/harness"
)

// Of a long list, this many are printed. result.json has them all.
const maxListed = 8

// Summary prints the run's last lines.
func (s *Screen) Summary(result *harness.Result, out string, took time.Duration) {
	var text strings.Builder
	if result.Exploration != nil {
		explored(&text, result.Exploration)
	}
	if result.Report != nil {
		for _, group := range result.Report.Groups {
			grouped(&text, group)
		}
		for _, gap := range result.Report.Missing {
			fmt.Fprintln(&text, "MISSING", gap)
		}
	}
	known(&text, result)
	fmt.Fprintf(&text, "%s in %.1fs; see %s\n", Totals(result), took.Seconds(), filepath.Join(out, "report.html"))
	fmt.Fprint(s.results, Text(text.String()))
}

// Totals sums a result up in a few words.
func Totals(result *harness.Result) string {
	counts := map[harness.Verdict]int{}
	known := map[harness.Verdict]int{}
	for _, t := range result.Trials {
		counts[t.Verdict]++
		if t.IsKnown() {
			known[t.Verdict]++
		}
	}
	var parts []string
	for _, style := range verdicts {
		if counts[style.verdict] > 0 || style.verdict == harness.Pass {
			parts = append(parts, fmt.Sprintf("%d %s", counts[style.verdict], style.count))
		}
		if known[style.verdict] > 0 {
			parts[len(parts)-1] += fmt.Sprintf(" (%d with a known failure)", known[style.verdict])
		}
	}
	left := result.Planned - len(result.Trials)
	if left > 0 {
		parts = append(parts, fmt.Sprintf("%d not run", left))
	}
	totals := strings.Join(parts, ", ")
	switch {
	case result.Report != nil:
		return fmt.Sprintf("%s merged: %s", counted(result.Report.Runs, "run"), totals)
	case result.Exploration != nil:
		findings := counted(len(result.Exploration.Flaws), "finding")
		if len(result.Known) > 0 {
			shown, _ := Known(result)
			findings = fmt.Sprintf("%s and %d known", counted(len(result.Exploration.NewFlaws()), "new finding"), len(shown))
		}
		plans := counted(len(result.Trials), "plan")
		if result.Exploration.Pools > 0 {
			plans += " and " + counted(result.Exploration.Pools, "pool")
		}
		return fmt.Sprintf("%s from %s with seed %d", findings, plans, result.Run.Seed)
	case result.Replay != nil:
		return fmt.Sprintf("the same came of it %d of %s (%s)", result.Replay.CameBack, counted(len(result.Trials), "time"), totals)
	case result.Shrunk != nil:
		return "shrunk to " + cmp.Or(result.Shrunk.Trial.Faults, "no fault at all")
	default:
		return totals
	}
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

func list(text io.Writer, heading string, items []string) {
	if len(items) > 0 {
		fmt.Fprintln(text, heading)
	}
	for _, item := range items[:min(len(items), maxListed)] {
		fmt.Fprintln(text, " ", item)
	}
	if len(items) > maxListed {
		fmt.Fprintf(text, "  and %d more\n", len(items)-maxListed)
	}
}

func explored(text io.Writer, e *harness.Exploration) {
	if e.Like != nil {
		likened(text, e)
		return
	}
	if len(e.Coverage) == 0 {
		list(text, "notes:", e.Notes)
		list(text, "it is inconclusive, because:", e.Doubts)
		return
	}
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ncovered\tpassed\texcused\tfailed\tinconclusive\tscreened\tleft out\tuntried")
	for _, line := range e.Coverage {
		fmt.Fprintf(table, "  %s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\n",
			line.Kind, line.Passed-line.Excused-line.Screened, line.Excused, line.Failed, line.Inconclusive, line.Screened, line.Same, line.Untried())
	}
	_ = table.Flush() // into memory
	listFlaws(text, e.NewFlaws())
	list(text, "warnings, which --strict makes findings:", Warnings(e))
	list(text, "not compared, since it differs between clean runs:", e.LeftOut)
	if e.Resumed > 0 {
		fmt.Fprintf(text, "An earlier run had tried %d of those plans.\n", e.Resumed)
	}
	list(text, "notes:", e.Notes)
	list(text, "the budget left untried:", e.Untried)
	list(text, "and did not get to the lives:", e.Unreached)
	shortcuts(text, e)
	fmt.Fprintln(text, untriedShare(e))
	list(text, "not settled:", e.Doubts)
}

// Warnings describes an exploration's warnings, each with the first plan that showed it.
func Warnings(e *harness.Exploration) []string {
	var findings []harness.Finding
	plans := map[string][]string{}
	for _, warning := range e.Warnings {
		findings = append(findings, warning.Finding)
		plans[warning.ID] = warning.Plans
	}
	var lines []string
	for _, warning := range harness.Condensed(findings) {
		with := strings.Join(plans[warning.ID][:min(1, len(plans[warning.ID]))], "")
		if len(plans[warning.ID]) > 1 {
			with += " and " + counted(len(plans[warning.ID])-1, "more plan")
		}
		lines = append(lines, fmt.Sprintf("with %s: %s", with, warning))
	}
	return lines
}

// shortcuts explains the table's columns for the plans that had no trial of their own.
func shortcuts(text io.Writer, e *harness.Exploration) {
	screened, same := 0, 0
	for _, line := range e.Coverage {
		screened, same = screened+line.Screened, same+line.Same
	}
	if screened+same > 0 {
		fmt.Fprintf(text, "Without a trial of their own, %s passed in a pool with others, and %d were left out as the same as another.\n", counted(screened, "plan"), same)
	}
}

// untriedShare counts pairs and orders apart, since there are far more of those, and each is less likely to find anything.
func untriedShare(e *harness.Exploration) string {
	untried := 0
	for _, plan := range e.Plans {
		if plan.Outcome == "untried" {
			untried++
		}
	}
	planned := 0
	for _, line := range e.Coverage {
		planned += line.Planned
	}
	const more = "; raise --budget, or go on with --resume."
	switch {
	case untried > 0:
		share := math.Ceil(100 * float64(untried) / float64(len(e.Plans)))
		return fmt.Sprintf("%.0f%% of the plans with one fault were left untried (%d of %d), and so were most pairs%s", share, untried, len(e.Plans), more)
	case len(e.Unreached) > 0:
		return "Every plan with one fault was covered in the other lives" + more
	case len(e.Untried) > 0:
		return fmt.Sprintf("Every plan with one fault was covered, and %d of %d pairs and orders were left untried%s", len(e.Untried), planned-len(e.Plans), more)
	}
	return "No plan was left untried."
}

func grouped(text io.Writer, g harness.Group) {
	if g.Known {
		fmt.Fprint(text, "KNOWN ")
	}
	fmt.Fprintln(text, g.Frequency())
	for _, line := range g.Signature {
		fmt.Fprintln(text, " ", line)
	}
	if len(g.IDs) > 0 {
		fmt.Fprintln(text, "  ids:", strings.Join(g.IDs, ", "))
	}
	const bars = "▁▂▃▄▅▆▇█"
	var plot []rune
	for _, period := range g.History {
		plot = append(plot, []rune(bars)[(7*period.Failures+period.Trials-1)/period.Trials])
	}
	fmt.Fprintf(text, "  first seen %s, last seen %s  %s\n  smallest: %s\n", g.FirstSeen.Format(time.RFC3339), g.LastSeen.Format(time.RFC3339), string(plot), g.Replay)
}

// Known describes the findings that were given as known: those that showed, and those that did not.
func Known(result *harness.Result) (shown, absent []string) {
	for _, listed := range result.Known {
		if listed.Shown {
			shown = append(shown, fmt.Sprintf("%s  [%s, known from %s]", listed.Message, listed.ID, listed.From))
		} else {
			absent = append(absent, fmt.Sprintf("%s, known from %s", listed.ID, listed.From))
		}
	}
	return shown, absent
}

func known(text io.Writer, result *harness.Result) {
	shown, absent := Known(result)
	list(text, "known, and still showing:", shown)
	list(text, result.AbsentKnown()+":", absent)
}
