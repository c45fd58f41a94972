package report

import "github.com/tardy/tardy/harness/internal/record/result"

// A result's paths are relative to its folder, so a merge has to move each of them.

func moveTrial(t *result.Trial, move func(string) string) {
	movePaths(move, &t.Dir)
	if t.Departure != nil {
		movePaths(move, &t.Departure.Clean)
	}
}

func moveExploration(e *result.Exploration, move func(string) string) {
	if e == nil {
		return
	}
	for _, flaw := range e.AllFlaws() {
		moveTrial(&flaw.Trial, move)
		movePaths(move, &flaw.Scenario)
		if flaw.Blame != nil {
			movePaths(move, &flaw.Blame.Dir)
		}
	}
	for i := range e.Plans {
		movePaths(move, &e.Plans[i].Pool)
	}
	for i := 0; e.Like != nil && i < len(e.Like.Matches); i++ {
		movePaths(move, &e.Like.Matches[i].Dir, &e.Like.Matches[i].Scenario)
	}
}

func movePaths(move func(string) string, paths ...*string) {
	for _, path := range paths {
		if *path != "" {
			*path = move(*path)
		}
	}
}
