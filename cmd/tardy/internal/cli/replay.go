package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

func needsTrial(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("give one trial's folder, such as " + harness.DefaultOut + "/late-ca-seed7")
	}
	return nil
}

func (s *session) replayCommand() *cobra.Command {
	var options harness.Options
	times := count(1)
	command := &cobra.Command{
		Use: "replay TRIAL_DIR", Short: "Run a saved trial again, and say how often the same comes of it", Args: needsTrial,
		Example: "  tardy replay tardy-out/late-ca-seed7 --times 20",
	}
	s.trialFlags(command, &options)
	setFlag(command, &options, "give a value that was left out of the saved plan")
	command.Flags().Var(&times, "times", "how many times")
	looking := inspectionFlags(command, &options)
	command.RunE = s.action(func(ctx context.Context, args []string) error {
		return s.show(&options, func(display *screen.Screen) (*harness.Result, error) {
			options.OnTrial = func(t harness.Trial) { display.Replayed(t, options.Out) }
			s.inspect(ctx, looking, &options, display)
			return harness.Replay(ctx, args[0], int(times), options)
		})
	})
	s.containerFlag(command, func(args []string) harness.Subject { return harness.SavedTrial(args[0], options) })
	return command
}

func (s *session) shrinkCommand() *cobra.Command {
	var options harness.Options
	command := &cobra.Command{
		Use: "shrink TRIAL_DIR", Short: "Write the smallest scenario that gives a saved trial's findings", Args: needsTrial,
		Example: "  tardy shrink tardy-out/many-faults-seed7",
	}
	s.trialFlags(command, &options)
	setFlag(command, &options, "give a value that was left out of the saved plan")
	command.RunE = s.action(func(ctx context.Context, args []string) error {
		return s.show(&options, func(display *screen.Screen) (*harness.Result, error) {
			result, err := harness.Shrink(ctx, args[0], options)
			if result != nil && result.Shrunk != nil {
				display.Flaw(*result.Shrunk, options.Out)
			} else if result != nil && len(result.Trials) > 0 {
				display.Trial(result.Trials[0], options.Out, true)
			}
			return result, err
		})
	})
	s.containerFlag(command, func(args []string) harness.Subject { return harness.SavedTrial(args[0], options) })
	return command
}
