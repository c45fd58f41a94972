// Package harness runs scenarios: it starts a real control plane, makes the scenario's faults happen from a seed, and
// judges what the programs did. The tardy command is a thin layer over it. For test suites, see the packages spec and
// provider.
package harness

import (
	"cmp"
	"context"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/version"
	"github.com/tardy/tardy/harness/internal/plan/scaffold"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/scenario"
)

// Options say what to run, and where.
type Options struct {
	// Paths are scenario files, and folders to search for them.
	Paths []string
	// Set overrides the scenarios' vars.
	Set map[string]string
	// Images adds to the scenarios' own. Each value is one word of a scenario's, with any path from the current folder.
	Images map[string]string
	// PassEnv names variables of the environment that every local program gets, as its own passEnv would.
	PassEnv []string
	// LabelFilter selects scenarios by a Ginkgo label expression, such as "certs && !slow".
	LabelFilter string
	// Seed is the first seed, and Seeds how many to run from there. The default is the scenario's seeds, or one.
	Seed  int64
	Seeds int
	// Shard, as I/N and counting from 1, runs one of N equal parts of the trials.
	Shard string
	// NoFaults leaves the faults out, to show that the programs pass without them.
	NoFaults bool
	// Strict makes findings of warnings.
	Strict bool

	// Cluster (embedded, kind or existing), Kubernetes and TimeScale override the scenarios'.
	Cluster, Kubernetes string
	TimeScale           int
	// Clock (real or skip) overrides the scenarios'.
	Clock string
	// KindImage is the image of kind's nodes, and KindConfig the path of a kind config.
	KindImage, KindConfig string
	// Context names the existing cluster in the user's kubeconfig.
	Context string
	// Parallel is the number of control planes. The default grows with the trials.
	Parallel int
	// Out is the folder for the results. The default is tardy-out.
	Out string
	// Keep leaves each trial's ${work} in its folder, and a kind cluster running.
	Keep bool

	// OnPause, if set, has Run and Replay stop at the first trial that fails. That stays as it is until OnPause returns.
	OnPause func(Scene)
	// Debug names a program that Run and Replay start stopped, until a debugger attaches. OnDebug is told of each such
	// start. The trial then has the real clock and no limits.
	Debug   string
	OnDebug func(Process)
	// OnOutput, if set, gets each line that a program prints in a trial of Run or Replay.
	OnOutput func(Output)
	// OnProgress and OnTrial, if set, are told how the run is going. They are never called at the same time.
	OnProgress func(Progress)
	OnTrial    func(Trial)
	// OnWarning, if set, is told before any trial of what is allowed in a scenario, and probably not meant.
	OnWarning func(string)
}

func (o Options) loading() load.Options {
	if o.Debug != "" {
		o.Clock = cmp.Or(o.Clock, scenario.RealClock)
	}
	return load.Options{
		Paths: o.Paths, Set: o.Set, LabelFilter: o.LabelFilter, Cluster: o.Cluster, Kubernetes: o.Kubernetes, KindConfig: o.KindConfig,
		TimeScale: o.TimeScale, Images: o.Images, Clock: o.Clock, PassEnv: o.PassEnv,
	}
}

// warn passes the scenarios' warnings on, and returns them.
func (o Options) warn(scenarios []load.Loaded) []string {
	var warnings []string
	for _, s := range scenarios {
		warnings = append(warnings, s.Warnings...)
	}
	if o.OnWarning != nil {
		for _, warning := range warnings {
			o.OnWarning(warning)
		}
	}
	return warnings
}

// Progress is what a run is doing.
type Progress struct {
	// Phase changes a few times in a run. Detail changes often, and suits only a line that is overwritten.
	Phase, Detail string
}

// IsBadInput reports whether the error is a mistake in the options or the user's files, as opposed to a failure of
// Tardy or the cluster.
func IsBadInput(err error) bool { return input.IsError(err) }

// Validate checks the scenarios and the files that they use, starting nothing, and returns their names.
func Validate(options Options) ([]string, error) {
	loaded, err := load.All(options.loading())
	options.warn(loaded)
	var names []string
	for _, s := range loaded {
		names = append(names, s.Name)
	}
	return names, err
}

// Run runs each scenario with each seed. Findings are in the result and are no error. With an error the result,
// if there is one, has the trials that finished before it.
func Run(ctx context.Context, options Options) (*Result, error) {
	loaded, err := load.All(options.loading())
	if err != nil {
		return nil, err
	}
	jobs, err := schedule(loaded, options)
	if err != nil {
		return nil, err
	}
	s, err := begin(ctx, "run", options, loaded, len(jobs))
	if err != nil {
		return nil, err
	}
	s.sharesKnown = slices.ContainsFunc(loaded, func(l load.Loaded) bool { return options.seedsOf(l) > 1 })
	err = s.runAll(ctx, jobs)
	return s.end(err)
}

// Init writes a commented scenario for the project in a folder. It returns the file's path, and what to do next.
func Init(folder string) (path string, advice []string, err error) { return scaffold.Write(folder) }

// DefaultScenario is the file that Init writes, and that Explore takes when it is given nothing else.
const DefaultScenario = scaffold.FileName

// Version returns Tardy's.
func Version() string { return version.Get() }
