package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

func (s *session) exploreCommand() *cobra.Command {
	var options harness.ExploreOptions
	command := &cobra.Command{
		Use:   "explore [SCENARIO] [-- COMMAND...]",
		Short: "Find races with no fault written",
		Long: `Learn from a few clean runs what a program depends on, and make each of those things go wrong. Each finding is
confirmed by further runs, shrunk, and written as a scenario. With no arguments it takes ` + harness.DefaultScenario + `.`,
		Example: `  tardy explore --chart deploy/chart --image example.com/manager=bin/manager --apply sample.yaml
  tardy explore --chart deploy/chart --image example.com/manager=go:./cmd --test 'go test ./test/e2e'
  tardy explore -f install.yaml --image '*=pull' --apply sample.yaml
  tardy explore -f manifests/ -- ./bootstrap.sh
  tardy explore -f config/crd --apply sample.yaml --operator -- ./bin/operator
  tardy explore --like failed-job.log -f manifests/ -- ./bootstrap.sh
  tardy explore late-ca.yaml --budget 10m`,
		Args: func(command *cobra.Command, args []string) (err error) {
			options.Paths, options.Command, err = splitAtDash(command, args)
			return err
		},
	}
	scenarioFlags(command, &options.Options)
	s.trialFlags(command, &options.Options)
	pickSeed := seedFlags(command, &options.Options, "the seed `N`, which picks the pairs and orders")
	manifestFlags(command, &options)
	flags := command.Flags()
	flags.StringVar(&options.Test, "test", "", "a `COMMAND` that runs your own tests, which are then the workload, one for each plan")
	flags.BoolVar(&options.Operator, "operator", false, "the command runs until it is stopped")
	flags.Var((*limit)(&options.Timeout), "timeout", "how long the command may run (default 30s), or each test (default 10m)")
	flags.Var((*limit)(&options.Budget), "budget", "how long to explore (default 5m)")
	flags.StringSliceVar(&options.Faults, "faults", nil, "try only these `KINDS` of fault, such as late,reject (default all but rotateCA)")
	flags.StringSliceVar(&options.Only, "only", nil, "aim the faults only at the programs, and the resources or objects, with these `NAMES`, such as manager,secrets/shop")
	flags.BoolVar(&options.Quick, "quick", false, "stop once every plan with one fault is covered, and try no pairs")
	flags.StringSliceVar(&options.Lives, "lives", nil, "explore only the lives with these `NAMES`: install, restart, change, delete, recreate, damage, share, upgrade, uninstall")
	flags.StringVar(&options.Change, "change", "", "the `PATH` of the sample as the life change is to change it")
	flags.StringVar(&options.From, "from", "", "an earlier `CHART`, which the life upgrade installs and then upgrades")
	flags.BoolVar(&options.Resume, "resume", false, "go on from what an earlier exploration left in --out")
	flags.StringVar(&options.Like, "like", "", "find the failure that the log at `PATH` shows: a file, a folder, a zip, a tar, a .gz, or - for standard input")
	options.Stdin = s.stdin
	knownFlag(command, &options.Known)
	command.RunE = s.action(func(ctx context.Context, _ []string) error {
		if command.Flags().Changed("like") && options.Like == "" {
			s.began = false
			return errors.New("--like needs the path of a log, or - for standard input")
		}
		pickSeed()
		return s.show(&options.Options, func(display *screen.Screen) (*harness.Result, error) {
			options.OnFollowUp = display.Line
			options.OnFlaw = func(flaw harness.Flaw) { display.Flaw(flaw, options.Out) }
			return harness.Explore(ctx, options)
		})
	})
	s.containerFlag(command, func([]string) harness.Subject { return harness.Explored(options) })
	return command
}

func (s *session) initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init [DIR]", Short: "Write a commented scenario for the project in a folder", Args: cobra.MaximumNArgs(1),
		Example: "  tardy init && tardy explore",
		RunE: s.action(func(_ context.Context, args []string) error {
			path, advice, err := harness.Init(append(args, ".")[0])
			if err == nil {
				fmt.Fprintln(s.stdout, screen.Text(strings.Join(append([]string{"Wrote " + path + "."}, advice...), "\n")))
			}
			return err
		}),
	}
}
