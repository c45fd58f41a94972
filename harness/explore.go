package harness

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"github.com/tardy/tardy/harness/internal/explore"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/host/skip"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/report"
	"github.com/tardy/tardy/harness/internal/run/known"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/scenario"
)

// DefaultBudget is how long Explore goes on when it is not told.
const DefaultBudget = 5 * time.Minute

// ExploreOptions say what to explore: the one scenario in Paths, or else a chart, manifests or a command.
// Seeds and NoFaults are ignored.
type ExploreOptions struct {
	Options
	// Setup is manifests that are there first, and Apply those that are applied before a gate, or after an operator's first request.
	Setup, Apply []string
	// Chart is installed after Setup, into Namespace, with the files of Values. Without a scenario, Set is its values too.
	Chart, Namespace string
	Values           []string
	// Command is a gate's, or with Operator an operator's. Timeout limits a gate; the default is 30s.
	Command  []string
	Operator bool
	Timeout  time.Duration
	// Budget limits the whole exploration.
	Budget time.Duration
	// Faults holds the keys of the faults to try, such as "late". The default is all that explore has but rotateCA.
	Faults []string
	// Known holds files and folders of scenarios with a knownFailure, and of earlier results. Their findings are listed
	// as known, and do not make the result fail.
	Known []string
	// Resume goes on from what an earlier exploration left in Out.
	Resume bool
	// OnFlaw, if set, is told of each flaw once that is confirmed and shrunk.
	OnFlaw func(Flaw)
}

// Explore learns from clean runs what the programs depend on, and tries faults in each of those things. The result has
// a trial for each plan, and an Exploration. If a clean run does not pass, that is bad input.
func Explore(ctx context.Context, options ExploreOptions) (*Result, error) {
	shard, shards, err := parseShard(options.Shard)
	if err != nil {
		return nil, err
	}
	err = strategy.Kinds(options.Faults).Check()
	if err != nil {
		return nil, err
	}
	options.Debug = ""
	options.OnPause = nil
	knownSet, err := known.Read(options.Known, cmp.Or(options.Out, DefaultOut))
	if err != nil {
		return nil, err
	}
	loaded, err := options.load()
	if err != nil {
		return nil, err
	}
	drawn, err := plan.Draw(loaded.Scenario, options.Seed)
	if err != nil {
		return nil, err
	}
	base, err := loaded.Inputs.Resolve(drawn)
	if err != nil {
		return nil, err
	}
	skipsByDefault := base.Clock == "" && base.CannotSkip() == "" && skip.Available() == nil
	if skipsByDefault {
		base = base.OnClock(scenario.SkipClock)
	}
	memory, err := options.recall(ctx, loaded, base.Clock)
	if err != nil {
		return nil, err
	}
	s, err := begin(ctx, "explore", options.Options, []load.Loaded{loaded}, 0)
	if err != nil {
		return nil, err
	}
	s.options.Clock = "" // each plan has its own, so a line that replays one needs no flag
	s.needs.realClock = !base.Skips()
	s.addWorkers(2 * trialsPerWorker * runtime.GOMAXPROCS(0))
	x := newExploration(s, options, memory, memoryFile(loaded, options.Shard))
	err = report.Save(s.Out, &s.result) // with the run's ID as it now is
	if err != nil {
		return nil, err
	}
	trials, summary, exploreErr := explore.Run(ctx, explore.Options{
		Base: base, SkipsByDefault: skipsByDefault, Inputs: loaded.Inputs, Workers: s.workers, Shard: shard, Shards: shards, Budget: cmp.Or(options.Budget, DefaultBudget),
		Known: knownSet, Memory: memory, OnProgress: s.progress, Again: x.again, Kinds: options.Faults, Strict: options.Strict, OnWarning: x.warn,
		SaveTrials: x.saveVerdicts, SaveSummary: x.saveSummary, SaveFlaw: x.saveFlaw, AddWeaknesses: x.addWeaknesses, OnFlaw: x.announce,
	})
	s.result.Trials = trials
	s.result.Planned = len(trials)
	s.result.Exploration = &summary
	knownSet.Mark(&s.result, s.Out.Path("."))
	r, endErr := s.end(exploreErr)
	copyErr := s.Out.SaveExploration(r)
	return r, cmp.Or(endErr, copyErr)
}
