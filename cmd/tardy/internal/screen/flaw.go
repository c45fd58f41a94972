package screen

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness"
)

// Flaw prints a shrunk trial, and where its scenario is.
func (s *Screen) Flaw(flaw harness.Flaw, out string) { s.trial(flaw.Trial, out, brief, flaw) }

// sureness says how often a flaw came back, and on which clocks.
func sureness(flaw harness.Flaw) string {
	var facts []string
	if flaw.Runs > 0 {
		facts = append(facts, fmt.Sprintf("it showed in %d of %d runs", flaw.Showed, flaw.Runs))
	}
	// A clock that hardly skipped anything cannot be what made the flaw show.
	hasSkipped := flaw.Trial.ClockMs > flaw.Trial.DurationMs+time.Second.Milliseconds()
	switch {
	case len(flaw.ConfirmedOn) == 1 && hasSkipped:
		facts = append(facts, "it was confirmed on the skipping clock only")
	case len(flaw.ConfirmedOn) == 2:
		facts = append(facts, "it was confirmed on both the skipping and the real clock")
	}
	return strings.Join(facts, "; ")
}

// listFlaws is the summary's part on flaws, each of which was printed in full when it was confirmed.
func listFlaws(text io.Writer, flaws []harness.Flaw) {
	for i, flaw := range flaws {
		fmt.Fprintln(text, strings.TrimSuffix(fmt.Sprintf("finding %d: %s", i+1, flaw.Summary), ": "))
		alike := slices.IndexFunc(flaws[:i], func(earlier harness.Flaw) bool { return slices.Equal(earlier.IDs, flaw.IDs) })
		if alike >= 0 {
			fmt.Fprintf(text, "It ends as finding %d does, so one fix may mend both.\n", alike+1)
		}
		for _, way := range append([]harness.Flaw{flaw}, flaw.Also...) {
			list(text, cmp.Or(way.CheckedIn, way.Scenario)+" showed with:", way.Plans)
		}
	}
}
