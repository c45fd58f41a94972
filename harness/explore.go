package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/explore"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/scaffold"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/scenario"
)

// DefaultBudget is how long Explore goes on when it is not told.
const DefaultBudget = 5 * time.Minute

// ExploreOptions say what to explore: the one scenario in Paths, or else a command. Seeds and NoFaults are ignored.
type ExploreOptions struct {
	Options
	// Setup is manifests that are there first, and Apply those that are applied before a gate, or after an operator's first request.
	Setup, Apply []string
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
	s.addWorkers(2 * trialsPerWorker * runtime.GOMAXPROCS(0))
	trials, summary, exploreErr := explore.Run(ctx, explore.Options{
		Base: base, Inputs: loaded.Inputs, Workers: s.workers, Shard: shard, Shards: shards, Budget: cmp.Or(options.Budget, DefaultBudget),
		OnProgress: s.progress,
		SaveFlaw: func(smallest *run.Done, ids []string) (Flaw, error) {
			return s.saveExplored(smallest, ids, options.OnFlaw)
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
func (s *session) saveExplored(smallest *run.Done, ids []string, onFlaw func(Flaw)) (Flaw, error) {
	flaw, err := s.saveFlaw(smallest, ids, result.IDs(smallest.AsWritten()))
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

func (o ExploreOptions) load() (load.Loaded, error) {
	_, err := os.Stat(DefaultScenario)
	if err == nil && len(o.Paths)+len(o.Command) == 0 {
		o.Paths = []string{DefaultScenario}
	}
	switch {
	case len(o.Paths) > 0 && len(o.Command) > 0:
		return load.Loaded{}, input.Errorf("give a scenario or a command, not both")
	case len(o.Command) > 0 && len(o.Set) > 0:
		return load.Loaded{}, input.Errorf("--set has no meaning without a scenario")
	case len(o.Command) > 0:
		return load.One(o.scenario(), o.loading())
	case len(o.Paths) == 0:
		return load.Loaded{}, input.Errorf("give a scenario, or a command after --; or let tardy init write %s", DefaultScenario)
	case o.Operator || o.Timeout != 0:
		return load.Loaded{}, input.Errorf("--operator and --timeout are for a command; a scenario says those things itself")
	}
	all, err := load.All(o.loading())
	switch {
	case err != nil && isProgram(o.Paths[0]):
		return load.Loaded{}, input.Position{File: o.Paths[0]}.Errorf("this is a program, not a scenario; put -- before it")
	case err != nil:
		return load.Loaded{}, err
	case len(all) > 1:
		return load.Loaded{}, input.Errorf("explore takes one scenario, and these are %d; pick one, as by --label-filter %s", len(all), all[0].Name)
	}
	o.addManifests(all[0].Scenario, all[0].Sample.Folder)
	return load.One(all[0].Scenario, o.loading())
}

func isProgram(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil && !input.IsDocumentName(path)
}

// addManifests adds those that are given from the current folder to a scenario whose paths are from another.
func (o ExploreOptions) addManifests(s *scenario.Scenario, folder string) {
	from := func(path string) scenario.Manifest {
		absolute, _ := filepath.Abs(path)
		relative, err := filepath.Rel(folder, absolute)
		if err == nil && !filepath.IsAbs(path) {
			path = relative
		}
		return scenario.Manifest{Path: path}
	}
	for _, path := range o.Setup {
		s.Setup = append(s.Setup, from(path))
	}
	// Steps keep their names, which triggers may use.
	for i := range s.Steps {
		s.Steps[i].Name = s.StepName(i)
	}
	for i, path := range o.Apply {
		at := slices.IndexFunc(s.Steps, scenario.Step.IsGate)
		if at < 0 {
			at = len(s.Steps)
		}
		s.Steps = slices.Insert(s.Steps, at, scenario.Step{Name: fmt.Sprint("apply-", i+1), Apply: new(from(path))})
	}
}

func (o ExploreOptions) scenario() *scenario.Scenario {
	base := filepath.Base(o.Command[0])
	name := scaffold.Name(strings.TrimSuffix(base, filepath.Ext(base)))
	if name == "" || name == scenario.ControllerManager || name == "kubelet" {
		name = "program"
	}
	s := &scenario.Scenario{Name: name}
	program := scenario.Program{Run: scenario.Command{Argv: o.Command}}
	o.addManifests(s, "")
	if o.Operator {
		s.Operators = []scenario.Operator{{Name: name, Program: program, Ready: &scenario.Trigger{Request: &scenario.Request{}}}}
	} else {
		s.Steps = append(s.Steps, scenario.Step{Name: name, Program: program, Timeout: o.Timeout})
		s.Timeout = 4 * o.Timeout
		if s.Timeout < 2*time.Minute {
			s.Timeout = 0
		}
	}
	return s
}
