package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

func (s *session) reportCommand() *cobra.Command {
	var options harness.ReportOptions
	command := &cobra.Command{
		Use: "report DIR...", Short: "Merge shards and nights, and group their failures",
		Long: "Merge the results found in the folders and their subfolders. A shard that is missing or cut off makes the merge inconclusive.",
		Example: `  tardy report shards/
  tardy report last-week/ --rejudge --out merged`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("give a folder of results, such as " + harness.DefaultOut)
			}
			return nil
		},
	}
	s.outputFlags(command, &options.Out, harness.DefaultReportOut)
	command.Flags().BoolVar(&options.Rejudge, "rejudge", false, "judge the saved traces again, with this release's judges")
	knownFlag(command, &options.Known)
	command.RunE = s.action(func(_ context.Context, dirs []string) error {
		options.Dirs = dirs
		return s.show(&harness.Options{Out: options.Out}, func(*screen.Screen) (*harness.Result, error) { return harness.Report(options) })
	})
	return command
}
