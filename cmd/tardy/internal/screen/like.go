package screen

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/tardy/tardy/harness"
)

// likened prints the summary of explore --like. It has no table of coverage, since that search stops at its first answer.
func likened(text io.Writer, e *harness.Exploration) {
	fmt.Fprintln(text)
	var clues []string
	for _, clue := range e.Like.Clues {
		clues = append(clues, fmt.Sprintf("%s: %s, which suggests %s", clue.At, clue.Kind, clue.Plans[0]))
	}
	list(text, "clues:", clues)
	if len(clues) == 0 {
		fmt.Fprintln(text, "None of Kubernetes' errors in the log suggested a plan.")
	}
	if e.Like.LeftOut > 0 {
		fmt.Fprintf(text, "Only the last %d of its different complaints were kept, and %d earlier ones left out.\n", e.Like.Complaints, e.Like.LeftOut)
	}
	matches := e.Like.Matches
	for i, match := range matches {
		fmt.Fprintf(text, "match %d: %s\n", i+1, match.Faults)
		sideBySide(text, match.Lines)
		fmt.Fprintln(text, " ", cmp.Or(match.Scenario, "It ends as another match does: "+match.Again))
	}
	if len(matches) > 0 && !matches[0].Symptom {
		return
	}
	if len(matches) > 0 {
		fmt.Fprintln(text, "These are the causes that give the log's message, the closest first. That is a match of symptoms, and no proof of what happened in that job.")
	}
	list(text, "failed in another way, which explore follows up without --like:", e.Like.Unlike)
	list(text, "notes:", e.Notes)
	if len(e.Untried)+len(e.Unreached) > 0 && e.Like.Complaints > 0 {
		fmt.Fprintf(text, "The budget left at least %s untried; raise --budget.\n", counted(max(1, len(e.Untried)), "plan"))
	}
	list(text, "not settled:", e.Doubts)
}

// columnWidth lets both columns fit into 120 characters.
const columnWidth = 56

func sideBySide(text io.Writer, pairs []harness.LinePair) {
	table := tabwriter.NewWriter(text, columnWidth+3, 0, 1, ' ', 0)
	for _, pair := range pairs {
		left := append(wrapped("the log, at "+pair.At+":"), wrapped(pair.Log)...)
		right := append(wrapped(pair.Program+", in the trial:"), wrapped(pair.Trial)...)
		for i := range max(len(left), len(right)) {
			left, right = append(left, ""), append(right, "")
			fmt.Fprintf(table, "  %s\t%s\n", left[i], strings.TrimSpace("| "+right[i]))
		}
	}
	_ = table.Flush() // into memory
}

// wrapped breaks a line between words, or within one that is wider than a column.
func wrapped(line string) []string {
	var lines []string
	for rest := []rune(strings.Join(strings.Fields(Text(line)), " ")); len(rest) > 0; {
		piece := string(rest[:min(len(rest), columnWidth)])
		space := strings.LastIndexByte(piece, ' ')
		if len(rest) > columnWidth && space > 0 {
			piece = piece[:space+1]
		}
		lines, rest = append(lines, strings.TrimSpace(piece)), rest[len([]rune(piece)):]
	}
	return lines
}
