// Package harness runs scenarios: it starts a real control plane, makes the scenario's faults happen from a seed, and
// judges what the programs did. The tardy command is a thin layer over it.
package harness

import (
	"context"
	"errors"

	"github.com/tardy/tardy/harness/internal/input"
)

// Options say what to run. Only Paths is required.
type Options struct {
	// Paths are scenario files, and folders to search for them.
	Paths []string
	// Set overrides the scenarios' vars.
	Set map[string]string
	// LabelFilter selects scenarios by a Ginkgo label expression, such as "certs && !slow".
	LabelFilter string
	// Seed is the first seed, and Seeds how many to run from there. The default is one.
	Seed  int64
	Seeds int
	// Shard, as I/N and counting from 1, runs one of N equal parts of the trials.
	Shard string
	// NoFaults leaves the faults out, to show that the programs pass without them.
	NoFaults bool
	// Kubernetes overrides the scenarios' version.
	Kubernetes string
	// Parallel is the number of control planes. The default grows with the trials, up to twice the cores.
	Parallel int
	// Out is the folder for the results. The default is tardy-out.
	Out string
	// Keep leaves each trial's ${work} in its folder.
	Keep bool

	// OnProgress and OnTrial, if set, are told how the run is going. They are never called at the same time.
	OnProgress func(Progress)
	OnTrial    func(Trial)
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
	loaded, err := load(options)
	var names []string
	for _, s := range loaded {
		names = append(names, s.scenario.Name)
	}
	return names, err
}

// Run runs each scenario with each seed. Findings are in the result and are no error. With an error the result,
// if there is one, has the trials that finished before it.
func Run(ctx context.Context, options Options) (*Result, error) {
	loaded, err := load(options)
	if err != nil {
		return nil, err
	}
	jobs, err := schedule(loaded, options)
	if err != nil {
		return nil, err
	}
	out, err := openOut(options.Out)
	if err != nil {
		return nil, err
	}
	r := &run{options: options, out: out, jobs: jobs, trials: make([]Trial, len(jobs))}
	err = r.all(ctx)
	result := r.result()
	return result, errors.Join(err, out.save(result))
}
