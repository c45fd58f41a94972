// Package spec runs scenarios inside Ginkgo suites and plain Go tests.
//
// Each test process keeps one cluster for all its trials. TARDY_CLUSTER, TARDY_KUBERNETES, TARDY_KIND_IMAGE,
// TARDY_CONTEXT, TARDY_TIME_SCALE and TARDY_OUT stand for the command's flags of those names.
//
// Importing the package registers a ReportAfterSuite node with Ginkgo, which stops that cluster.
package spec

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/internal/suite"
	"github.com/tardy/tardy/harness/scenario"
)

// Option changes how scenarios are loaded and run.
type Option struct{ apply func(*suite.Settings) }

// Set overrides one of the vars of the scenarios that are read from files.
func Set(name, value string) Option {
	return Option{func(s *suite.Settings) { s.Set[name] = value }}
}

// On picks the type of cluster: scenario.Embedded, scenario.KindCluster or scenario.Existing.
func On(cluster string) Option { return Option{func(s *suite.Settings) { s.Cluster = cluster }} }

// Out names the folder for the trials' files. The default is tardy-out.
func Out(dir string) Option { return Option{func(s *suite.Settings) { s.Out = dir }} }

func settle(options []Option) (suite.Settings, error) {
	settings, err := suite.FromEnvironment()
	for _, option := range options {
		option.apply(&settings)
	}
	return settings, err
}

func loadAll(path string, options []Option) (suite.Settings, []load.Loaded, error) {
	settings, err := settle(options)
	settings.Paths = []string{path}
	if err != nil {
		return settings, nil, err
	}
	all, err := load.All(settings.Options)
	return settings, all, err
}

func loadOne(s scenario.Scenario, options []Option) (suite.Settings, load.Loaded, error) {
	settings, err := settle(options)
	s.Name = cmp.Or(s.Name, "test")
	if err != nil {
		return settings, load.Loaded{}, err
	}
	loaded, err := load.One(&s, settings.Options)
	return settings, loaded, err
}

// outlivesProcess reports whether the scenario's cluster stays unless somebody stops it.
func outlivesProcess(s load.Loaded) bool {
	return !s.Sample.Can(capability.ChildProcesses)
}

// The process's one queue, which runs one trial at a time.
var (
	turn  sync.Mutex
	queue = suite.NewQueue()
)

func run(ctx context.Context, settings suite.Settings, s load.Loaded, seed int64) (harness.Trial, error) {
	turn.Lock()
	defer turn.Unlock()
	return settings.Run(ctx, queue, s, seed, nil)
}

func stop() error {
	turn.Lock()
	defer turn.Unlock()
	return queue.Stop()
}

// Operator returns an operator that runs in the test's own process, such as a controller-runtime manager.
// See [scenario.Command] for what run must do.
func Operator(name string, run func(ctx context.Context, config *rest.Config) error) scenario.Operator {
	return scenario.Operator{Name: name, Program: scenario.Program{Run: scenario.Command{Func: run}}}
}

// Gate returns a step that runs in the test's own process.
func Gate(name string, run func(ctx context.Context, config *rest.Config) error) scenario.Step {
	return scenario.Step{Name: name, Program: scenario.Program{Run: scenario.Command{Func: run}}}
}

func hasFunctions(s load.Loaded) bool {
	return slices.ContainsFunc(s.Operators, func(o scenario.Operator) bool { return o.Run.Func != nil }) ||
		slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return step.Run.Func != nil })
}
