package harness

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"github.com/tardy/tardy/harness/internal/explore"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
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
	s, err := begin(ctx, "explore", options.Options, []load.Loaded{loaded}, 0)
	if err != nil {
		return nil, err
	}
	s.options.Clock = "" // each plan has its own, so a line that replays one needs no flag
	s.addWorkers(2 * trialsPerWorker * runtime.GOMAXPROCS(0))
	trials, summary, exploreErr := explore.Run(ctx, explore.Options{
		Base: base, Inputs: loaded.Inputs, Workers: s.workers, Shard: shard, Shards: shards, Budget: cmp.Or(options.Budget, DefaultBudget),
		OnProgress: s.progress,
		SaveFlaw: func(smallest *run.Done, ids, confirmedOn []string) (Flaw, error) {
			return s.saveExplored(smallest, ids, confirmedOn, options.OnFlaw)
		},
	})
	s.result.Trials = trials
	s.result.Planned = len(trials)
	s.result.Exploration = &summary
	trialsErr := s.savePlans()
	r, endErr := s.end(cmp.Or(exploreErr, trialsErr))
	copyErr := s.Out.SaveExploration(r)
	return r, cmp.Or(endErr, copyErr)
}

// saveExplored writes a scenario that passes for as long as the flaw is there, and so can be checked in at once.
func (s *session) saveExplored(smallest *run.Done, ids, confirmedOn []string, onFlaw func(Flaw)) (Flaw, error) {
	flaw, err := s.saveFlaw(smallest, ids, result.IDs(smallest.AsWritten()))
	flaw.ConfirmedOn = confirmedOn
	flaw.Trial.Again = s.command("replay", argument(smallest.Path))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if onFlaw != nil {
		onFlaw(flaw)
	}
	return flaw, err
}

func (s *session) savePlans() error {
	for i, t := range s.result.Trials {
		s.result.Trials[i].Again = s.command("replay", argument(s.Out.Path(t.Dir)))
	}
	for _, t := range s.result.Trials {
		err := s.save(t)
		if err != nil {
			return err
		}
	}
	return nil
}
