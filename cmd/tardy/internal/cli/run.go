package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/tardy/tardy/cmd/tardy/internal/actions"
	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

var exitStatuses = map[harness.Verdict]int{
	harness.Pass: exitPass, harness.Fail: exitFinding, harness.Inconclusive: exitInconclusive, harness.Error: exitBroken,
}

func (s *session) runCommand() *cobra.Command {
	var options harness.Options
	command := &cobra.Command{
		Use:   "run PATH...",
		Short: "Run scenarios, from files or folders",
		Example: `  tardy run scenarios/                          every scenario, with a new seed
  tardy run late-ca.yaml --seed 7               the same trial as before
  tardy run scenarios/ --seed 1 --seeds 100     seeds 1 to 100
  tardy run late-ca.yaml --set build=flawed -v  another value for a variable`,
		Args: func(command *cobra.Command, paths []string) error {
			options.Paths = paths
			return needsPaths(command, paths)
		},
	}
	scenarioFlags(command, &options)
	s.trialFlags(command, &options)
	pickSeed := seedFlags(command, &options, "the first seed, `N`")
	flags := command.Flags()
	flags.Var((*count)(&options.Seeds), "seeds", "how many seeds to run, from --seed up (default 1, or the scenario's seeds)")
	flags.BoolVar(&options.NoFaults, "no-faults", false, "leave the faults out, to see that the programs pass without them")
	looking := inspectionFlags(command, &options)
	command.RunE = s.action(func(ctx context.Context, _ []string) error {
		pickSeed()
		return s.show(&options, func(display *screen.Screen) (*harness.Result, error) {
			options.OnTrial = func(t harness.Trial) { display.Trial(t, options.Out, looking.verbose) }
			s.inspect(ctx, looking, &options, display)
			return harness.Run(ctx, options)
		})
	})
	s.containerFlag(command, func([]string) harness.Subject { return harness.Scenarios(options) })
	return command
}

// show runs work with its progress on the screen, and then prints what came of it.
func (s *session) show(options *harness.Options, work func(*screen.Screen) (*harness.Result, error)) error {
	results := s.stdout
	if s.asJSON {
		results = s.stderr
	}
	began := time.Now()
	display := screen.New(results, s.stderr)
	options.OnProgress = display.Progress
	options.OnWarning = s.warn
	result, err := work(display)
	display.Close()
	if result == nil {
		return err
	}
	if err == nil || len(result.Trials) > 0 {
		display.Summary(result, options.Out, time.Since(began))
	}
	s.status = exitStatuses[result.Verdict()]
	if s.asJSON {
		err = errors.Join(err, result.WriteJSON(s.stdout))
	}
	summaryErr := actions.Tell(results, result)
	if summaryErr != nil {
		s.warn(summaryErr.Error())
	}
	return err
}
