package screen

import (
	"slices"
	"strings"

	"github.com/tardy/tardy/harness"
)

// mostLines is what a failure may take of a terminal. The page, the result and a replay have all of it.
const mostLines = 15

// line is one item under a trial's verdict. Its text may go on over further lines.
type line struct {
	worth               worth
	colour, label, text string
}

// worth says which lines are the first to go when there are too many.
type worth int

const (
	background worth = iota
	aside
	story
	helpful
	needed
	always
)

// worthOfMoment makes background of all but the last few moments before the departure, or without one before the end.
func worthOfMoment(t harness.Trial, i int) worth {
	const lead = 2
	later := i + lead
	if t.Departure == nil && later+lead < len(t.Timeline) || t.Departure != nil && later < len(t.Timeline) && t.Timeline[later].AtMs < t.Departure.At.AtMs {
		return background
	}
	return story
}

// worthOfNote keeps the entry that a user may have to paste into the scenario.
func worthOfNote(note string) worth {
	if strings.Contains(note, "sameEnd:") {
		return helpful
	}
	return aside
}

func worthOfFinding(i int) worth { return []worth{always, needed, helpful, aside}[min(i, 3)] }

func worthOfCause(isFurtherLog bool) worth {
	if isFurtherLog {
		return helpful
	}
	return needed
}

// fit drops the background from its start, and then the lines of least worth, the last of them first.
func fit(lines []line, room int) []line {
	height := func() (sum int) {
		for _, l := range lines {
			sum += 1 + strings.Count(l.text, "\n")
		}
		return sum
	}
	if height() <= room {
		return lines
	}
	for i := range lines {
		lines[i].text = strings.ReplaceAll(lines[i].text, "\n", " ")
	}
	for len(lines) > room {
		i := slices.IndexFunc(lines, func(l line) bool { return l.worth == background })
		if i < 0 {
			i = 0
			for j, l := range lines {
				if l.worth <= lines[i].worth {
					i = j
				}
			}
		}
		lines = slices.Delete(lines, i, i+1)
	}
	return lines
}
