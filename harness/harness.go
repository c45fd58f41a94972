// Package harness runs scenarios: it starts a real control plane, makes the scenario's faults happen from a seed, and
// judges what the programs did. The tardy command is a thin layer over it. For test suites, see the packages spec and
// provider.
package harness

import (
	"context"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/version"
	"github.com/tardy/tardy/harness/internal/plan/scaffold"
	"github.com/tardy/tardy/harness/internal/session"
	"github.com/tardy/tardy/harness/internal/trial"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

type (
	// Options say what to run, and where. They have a field for each flag of tardy run, and callbacks for its progress.
	Options = session.Options
	// Progress is what a run is doing: a Phase, and a Detail that changes often.
	Progress = session.Progress
	// Output is a Line that a Program has printed.
	Output = session.Output
	// Scene is a failed trial that is being kept as it is: a Kubeconfig for its cluster, and its Processes.
	Scene = trial.Scene
	// Process is one run of a Program, with its PID and its Log.
	Process = program.Process
	// ReportOptions say what to merge: the Dirs, what is Known, whether to Rejudge, and the folder Out.
	ReportOptions = session.ReportOptions
)

// IsBadInput reports whether the error is a mistake in the options or the user's files, as opposed to a failure of
// Tardy or the cluster.
func IsBadInput(err error) bool { return input.IsError(err) }

// Validate checks the scenarios and the files that they use, starting nothing, and returns their names.
func Validate(options Options) ([]string, error) { return session.Validate(options) }

// Run runs each scenario with each seed. Findings are in the result and are no error. With an error the result,
// if there is one, has the trials that finished before it.
func Run(ctx context.Context, options Options) (*Result, error) { return session.Run(ctx, options) }

// Replay runs the plan in a trial's folder that many times, and counts how often the same comes of it.
// Of the options, those that select scenarios and seeds are ignored.
func Replay(ctx context.Context, dir string, times int, options Options) (*Result, error) {
	return session.Replay(ctx, dir, times, options)
}

// Report merges shards and nights into one result, whose Report groups the failures and lists what is missing.
func Report(options ReportOptions) (*Result, error) { return session.Report(options) }

// Init writes a commented scenario for the project in a folder. It returns the file's path, and what to do next.
func Init(folder string) (path string, advice []string, err error) { return scaffold.Write(folder) }

// DefaultScenario is the file that Init writes, and that Explore takes when it is given nothing else.
const DefaultScenario = scaffold.FileName

// Version returns Tardy's version.
func Version() string { return version.Get() }
