package session

import (
	"cmp"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/internal/trial"
	"github.com/tardy/tardy/harness/internal/trial/program"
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
	OnPause func(trial.Scene)
	// Debug names a program that Run and Replay start stopped, until a debugger attaches. OnDebug is told of each such
	// start. The trial then has the real clock and no limits.
	Debug   string
	OnDebug func(program.Process)
	// OnOutput, if set, gets each line that a program prints in a trial of Run or Replay.
	OnOutput func(Output)
	// OnProgress and OnTrial, if set, are told how the run is going. They are never called at the same time.
	OnProgress func(Progress)
	OnTrial    func(result.Trial)
	// OnWarning, if set, is told before any trial of what is allowed in a scenario, and probably not meant.
	OnWarning func(string)
}

// Progress is what a run is doing.
type Progress struct {
	// Phase changes a few times in a run. Detail changes often, and suits only a line that is overwritten.
	Phase, Detail string
}

// Output is a line that a program has printed.
type Output struct {
	// Trial is its scenario and seed. It is empty in a run of one trial.
	Trial         string
	Program, Line string
}

// Loading returns the part of the options that says which scenarios are meant.
func Loading(o Options) load.Options {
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

// check refuses options that make no sense for the scenarios.
func (o Options) check(scenarios []load.Loaded) error {
	some := func(has func(*plan.Plan) bool) bool {
		return slices.ContainsFunc(scenarios, func(s load.Loaded) bool { return has(s.Sample) })
	}
	isShared := some(func(p *plan.Plan) bool { return !p.Can(capability.Exclusive) })
	switch {
	case o.Parallel < 0:
		return input.Errorf("--parallel is %d; give a count from 1 up", o.Parallel)
	case o.Parallel > 1 && isShared:
		return input.Errorf("--parallel: an existing cluster runs one trial at a time")
	case o.Parallel > 1 && some(func(p *plan.Plan) bool { return plan.FixedPorts(&p.Scenario) }):
		return input.Errorf(`--parallel: an operator serves on a fixed port, so only one trial can run at a time; use "${port:NAME}"`)
	case o.Context != "" && !isShared:
		return input.Errorf("--context has no meaning without --cluster existing")
	case o.KindImage+o.KindConfig != "" && !some(func(p *plan.Plan) bool { return p.Can(capability.RealNodes) }):
		return input.Errorf("--kind-image and --kind-config have no meaning without --cluster kind")
	}
	return cmp.Or(result.Check(o.Out), o.checkInspection(scenarios))
}
