package harness

import (
	"context"

	"github.com/tardy/tardy/harness/internal/explore"
)

// DefaultBudget is how long Explore goes on when it is not told.
const DefaultBudget = explore.DefaultBudget

// ExploreOptions say what to explore: the one scenario in the Paths of its Options, or else a Chart, the manifests in Setup
// or a Command. They also have the Budget, the Faults to try, what is Known, Resume, a log to be Like, and OnFlaw.
type ExploreOptions = explore.Options

// Explore learns from clean runs what the programs depend on, and tries faults in each of those things. The result has
// a trial for each plan, and an Exploration. If a clean run does not pass, that is bad input.
func Explore(ctx context.Context, options ExploreOptions) (*Result, error) {
	return explore.Run(ctx, options)
}

// Shrink finds the fewest faults and the shortest waits that give a trial's findings, and writes them as a scenario.
// If the findings do not come back there is no Shrunk, and the verdict is inconclusive.
func Shrink(ctx context.Context, dir string, options Options) (*Result, error) {
	return explore.Shrink(ctx, dir, options)
}
