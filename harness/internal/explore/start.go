package explore

import (
	"cmp"
	"context"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/life"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/report"
	"github.com/tardy/tardy/harness/internal/run/known"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/internal/session"
	"github.com/tardy/tardy/harness/scenario"
)

// DefaultBudget is how long Explore goes on when it is not told.
const DefaultBudget = 5 * time.Minute

// Options say what to explore: the one scenario in Paths, or else a chart, manifests or a command.
// Seeds and NoFaults are ignored.
type Options struct {
	session.Options
	// Setup is manifests that are there first, and Apply those that are applied before a gate, or after an operator's first request.
	Setup, Apply []string
	// Chart is installed after Setup, into Namespace, with the files of Values. Without a scenario, Set is its values too.
	Chart, Namespace string
	Values           []string
	// Command is a gate's, or with Operator an operator's. Timeout limits a gate; the default is 30s.
	Command  []string
	Operator bool
	Timeout  time.Duration
	// Test is a command line that runs the user's own tests, which are then the workload. Timeout limits each; the default is 10m.
	Test string
	// Budget limits the whole exploration.
	Budget time.Duration
	// Faults holds the keys of the faults to try, such as "late". The default is all that explore has but rotateCA.
	Faults []string
	// Only names the programs, and the resources or objects, that the faults are to be aimed at. The default is all.
	Only []string
	// Quick ends the exploration once each plan with one fault is covered, and not when the budget is spent.
	Quick bool
	// Lives names those to explore, such as "delete". The default is all, or on the real clock install and restart.
	Lives []string
	// Change is the path of the sample as the life change is to change it, and From the chart that the life upgrade starts from.
	Change, From string
	// Known holds files and folders of scenarios with a knownFailure, and of earlier results. Their findings are listed
	// as known, and do not make the result fail.
	Known []string
	// Resume goes on from what an earlier exploration left in Out.
	Resume bool
	// Like is the path of a failed job's log, or "-" for Stdin, whose default is the process's. Explore then looks only
	// for a trial that fails with the same complaints, and is inconclusive if it finds none.
	Like  string
	Stdin io.Reader
	// OnFollowUp, if set, is told of each failure as soon as it shows, and of what becomes of it until it is a flaw.
	OnFollowUp func(string)
	// OnFlaw, if set, is told of each flaw once that is confirmed and shrunk.
	OnFlaw func(result.Flaw)
}

// plansPerCore is about how many an exploration gets to at the least, which decides how many workers it starts.
const plansPerCore = 8

// Run explores until nothing is left to try, or the budget is spent.
func Run(ctx context.Context, options Options) (*result.Result, error) {
	e, loaded, err := prepare(ctx, options)
	if err != nil {
		return nil, err
	}
	e.Session, err = session.Begin(ctx, "explore", e.options.Options, []load.Loaded{loaded}, 0, plansPerCore*runtime.GOMAXPROCS(0))
	if err != nil {
		return nil, err
	}
	e.Queue = reviewedQueue{e.Session.Queue, e.log}
	options.Clock = "" // each plan has its own, so a line that replays one needs no flag
	e.Lines = session.LinesFor(options.Options)
	// With the same inputs it is the same run going on, so a merge counts its trials once.
	if e.memory.Run.ID != "" {
		e.Result.Run.ID, e.Result.Run.Started = e.memory.Run.ID, e.memory.Run.Started
	}
	e.memory.Run = *e.Result.Run
	err = report.Save(e.Queue.Out, &e.Result)
	if err != nil {
		return nil, err
	}
	err = e.explore(ctx)
	if len(e.journal.Planned) > 0 {
		err = cmp.Or(err, e.addWeaknesses(), e.save())
	}
	e.Result.Trials = e.journal.Trials()
	e.Result.Planned = len(e.Result.Trials)
	e.Result.Exploration = new(e.soFar())
	e.known.Mark(&e.Result, e.Queue.Out.Path("."))
	r, err := e.End(err)
	return r, cmp.Or(err, e.Queue.Out.SaveExploration(r))
}

// prepare reads all that the options name, and returns an explorer that still lacks its session.
func prepare(ctx context.Context, options Options) (e *explorer, loaded load.Loaded, err error) {
	options.Debug = ""
	options.OnPause = nil
	e = &explorer{options: options, saved: map[string]string{}, spent: map[string]int{}}
	e.summary = result.Exploration{Dependencies: []string{}, Coverage: []result.Coverage{}, Flaws: []result.Flaw{}, Untried: []string{}}
	e.shard, e.shards, err = session.ParseShard(options.Shard)
	err = cmp.Or(err, strategy.Kinds(options.Faults).Check(), life.Check(options.Lives))
	if err == nil {
		e.known, err = known.Read(options.Known, cmp.Or(options.Out, result.DefaultOut))
	}
	if err == nil {
		loaded, err = options.load()
	}
	if err == nil {
		e.log, err = options.readLog(ctx)
	}
	if err == nil {
		e.base, err = plan.Draw(loaded.Scenario, options.Seed)
	}
	if err == nil {
		e.base, err = loaded.Inputs.Resolve(e.base)
	}
	if err != nil {
		return nil, loaded, err
	}
	e.turnEnded = sync.NewCond(&e.mutex)
	e.courses = []*course{{Life: life.Life{Name: life.Install}, lessons: &lessons{inputs: loaded.Inputs}, isTaken: true, isLearned: true}}
	e.from = loaded.UpgradesFrom
	err = cmp.Or(options.checkLives(), e.checkTests(), e.checkChange(), e.readOnly(loaded))
	if err != nil {
		return nil, loaded, err
	}
	e.base, e.choseClock = e.base.SkippingIfPossible()
	e.memoryFile = memoryFile(loaded, options.Shard)
	e.memory, err = options.recall(ctx, loaded, e.base.Clock)
	loaded.Sample = e.base
	return e, loaded, err
}

// checkChange reads the changed sample, so that a mistake in it shows before anything starts.
func (e *explorer) checkChange() error {
	if e.options.Change == "" {
		return nil
	}
	_, err := os.Stat(e.options.Change)
	if err != nil {
		return input.Errorf("--change: cannot read %s: %s", e.options.Change, input.Reason(err))
	}
	e.changed = e.base.Relative(e.options.Change)
	_, err = preflight.Prepare(e.base.WithSteps(scenario.Step{Name: "change", Apply: &scenario.Manifest{Path: e.changed}}))
	return err
}

// readOnly knows the programs of the scenario and of its manifests, and their resources.
func (e *explorer) readOnly(loaded load.Loaded) (err error) {
	manifests := loaded.Inputs.Manifests()
	programs := slices.Concat(e.base.Roles().With(plan.Operator), e.base.Roles().With(plan.Gate))
	catalog, names := manifest.Catalog(object.Builtin(), manifests), manifest.NewNames(e.base)
	for _, workload := range manifest.Workloads(manifests.All(), catalog) {
		programs = append(programs, names.Of(workload.ID))
	}
	// Tests may install the operator themselves, so what is no resource may be a program.
	for _, name := range e.options.Only {
		_, err := catalog.Resolve(object.ID{Resource: plan.WorkloadOf(name)})
		if err != nil && e.hasTests() && e.base.RunsPods() {
			programs = append(programs, plan.WorkloadOf(name))
		}
	}
	slices.Sort(programs)
	e.only, err = strategy.ParseOnly(e.options.Only, slices.Compact(programs), catalog)
	return err
}

func (o Options) checkLives() error {
	switch {
	case len(o.Lives) == 0:
	case o.Change != "" && !slices.Contains(o.Lives, life.Change):
		return input.Errorf("--change has no meaning without the life change; add that to --lives")
	case o.From != "" && !slices.Contains(o.Lives, life.Upgrade):
		return input.Errorf("--from has no meaning without the life upgrade; add that to --lives")
	}
	return nil
}
