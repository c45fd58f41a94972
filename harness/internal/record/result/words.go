package result

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Counted returns the count with its noun, such as "1 trial" or "2 trials".
func Counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	if stem, isLife := strings.CutSuffix(noun, "life"); isLife {
		noun = stem + "live"
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// Percent has as many decimals as it takes for only none to be 0%, and only all to be 100%.
func Percent(share float64) string {
	decimals := 0
	if share > 0 && share < 1 {
		margin := 100 * min(share, 1-share)
		decimals = max(0, 1-int(math.Floor(math.Log10(margin))))
	}
	text := strconv.FormatFloat(100*share, 'f', decimals, 64)
	if decimals > 0 {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text + "%"
}

// Frequency says in a sentence how often the group's failures came.
func (g Group) Frequency() string {
	of := strings.Join(g.Scenarios, ", ")
	if g.Variables != "" {
		of += " with " + g.Variables
	}
	return fmt.Sprintf("%s of the failures: %d in %s of %s; a rate of %s (%s to %s, with 95%% confidence)",
		Percent(g.Share), g.Failures, Counted(g.Trials, "trial"), of, Percent(g.Rate), Percent(g.Low), Percent(g.High))
}

// Origin says with what the run was made, as far as that was recorded.
func (r Run) Origin() string {
	var parts []string
	if r.Tardy != "" {
		parts = append(parts, "Tardy "+r.Tardy)
	}
	if r.Commit != "" {
		parts = append(parts, fmt.Sprintf("commit %.12s", r.Commit))
	}
	if r.Modified {
		parts = append(parts, "with uncommitted changes")
	}
	return strings.Join(parts, ", ")
}

var replayedFolder = regexp.MustCompile(`^tardy replay (?:'[^']*'|"'"|[^\s'"])+`)

// ReplayFlags returns what follows the folder in the trial's Again, if that replays a folder.
func (t Trial) ReplayFlags() (flags string, replays bool) {
	command := replayedFolder.FindString(t.Again)
	return t.Again[len(command):], command != ""
}
