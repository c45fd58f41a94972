package cli

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/spf13/cobra"

	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

var exitStatuses = map[harness.Verdict]int{
	harness.Pass: exitPass, harness.Fail: exitFinding, harness.Inconclusive: exitInconclusive, harness.Error: exitBroken,
}

func (s *session) runCommand() *cobra.Command {
	var options harness.Options
	var asJSON, verbose bool
	command := &cobra.Command{
		Use:   "run PATH...",
		Short: "Run scenarios, from files or folders",
		Example: `  tardy run scenarios/                          every scenario, with a new seed
  tardy run late-ca.yaml --seed 7               the same trial as before
  tardy run scenarios/ --seed 1 --seeds 100     seeds 1 to 100
  tardy run late-ca.yaml --set build=flawed -v  another value for a variable`,
		Args: needsPaths,
	}
	flags := command.Flags()
	scenarioFlags(command, &options)
	flags.Int64Var(&options.Seed, "seed", 0, "the first seed, `N`; without it one is picked and printed")
	flags.Var((*count)(&options.Seeds), "seeds", "how many seeds to run, from --seed up (default 1)")
	flags.StringVar(&options.Shard, "shard", "", "run part I of N, written `I/N` and counting from 1")
	flags.Var((*count)(&options.Parallel), "parallel", "how many control planes to run trials on (default: up to twice the cores)")
	flags.BoolVar(&options.NoFaults, "no-faults", false, "leave the faults out, to see that the programs pass without them")
	flags.Var(clusterType{}, "cluster", "the kind of cluster")
	flags.StringVar(&options.Out, "out", harness.DefaultOut, "the `DIR` for results")
	flags.BoolVar(&options.Keep, "keep", false, "leave each trial's ${work} in its folder")
	flags.BoolVar(&asJSON, "json", false, "print the result as JSON, and all else on standard error")
	flags.BoolVarP(&verbose, "verbose", "v", false, "print the timelines of passing trials too")
	command.RunE = s.action(func(ctx context.Context, paths []string) error {
		if options.Paths = paths; !flags.Changed("seed") {
			options.Seed = 1 + rand.Int64N(1_000_000)
		}
		return s.run(ctx, options, asJSON, verbose)
	})
	return command
}

func (s *session) run(ctx context.Context, options harness.Options, asJSON, verbose bool) error {
	results := s.stdout
	if asJSON {
		results = s.stderr
	}
	began, display := time.Now(), screen.New(results, s.stderr)
	options.OnProgress = display.Progress
	options.OnTrial = func(t harness.Trial) { display.Trial(t, options.Out, verbose) }
	result, err := harness.Run(ctx, options)
	if display.Close(); result == nil {
		return err
	}
	display.Summary(result, options.Out, time.Since(began))
	if s.status = exitStatuses[result.Verdict()]; asJSON {
		err = errors.Join(err, result.WriteJSON(s.stdout))
	}
	return err
}
