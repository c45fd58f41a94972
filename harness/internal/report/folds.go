package report

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// fold is a stretch of time, in seconds, that is drawn narrow.
type fold struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
}

const (
	// shortestFold and foldMargin are in seconds. The margin stays unfolded at each end.
	shortestFold = 20.0
	foldMargin   = 1.0
	maxFolds     = 12
	// routineAfter is how often a thing has to have happened, as a poll or a Lease's renewal does, to be nothing new.
	routineAfter = 3
)

// findFolds returns the longest stretches in which nothing happens that has not happened several times before.
func (d *drawing) findFolds() []fold {
	type kind struct {
		lane int
		text string
	}
	seen := map[kind]int{}
	news := []float64{0, d.last()}
	for _, m := range d.Marks {
		k := kind{m.Lane, strings.Map(withoutDigits, m.Text)}
		seen[k]++
		if seen[k] <= routineAfter && !d.Lanes[m.Lane].Quiet && m.Class != watch {
			news = append(news, m.From, m.To)
		}
	}
	for _, step := range d.Chain {
		news = append(news, d.Marks[step.Mark].From)
	}
	slices.Sort(news)
	folds := []fold{}
	for i := 1; i < len(news); i++ {
		if news[i]-news[i-1] >= shortestFold && news[i-1] >= 0 {
			folds = append(folds, fold{news[i-1] + foldMargin, news[i] - foldMargin})
		}
	}
	slices.SortStableFunc(folds, func(a, b fold) int { return cmp.Compare(b.To-b.From, a.To-a.From) })
	folds = folds[:min(len(folds), maxFolds)]
	slices.SortFunc(folds, func(a, b fold) int { return cmp.Compare(a.From, b.From) })
	return folds
}

// withoutDigits drops what times and ids are made of.
func withoutDigits(r rune) rune {
	if unicode.Is(unicode.ASCII_Hex_Digit, r) {
		return -1
	}
	return r
}
