package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/scenario"
)

func (s *session) validateCommand() *cobra.Command {
	var options harness.Options
	var schema bool
	command := &cobra.Command{
		Use:   "validate PATH...",
		Short: "Check scenarios and their files, starting nothing",
		Long: `Check scenarios and their files, starting nothing.

For completion in an editor, save the schema and start each scenario with:
  # yaml-language-server: $schema=scenario.schema.json`,
		Example: `  tardy validate scenarios/
  tardy validate --schema > scenario.schema.json`,
		Args: func(command *cobra.Command, args []string) error {
			if schema {
				return cobra.NoArgs(command, args)
			}
			options.Paths = args
			return needsPaths(command, args)
		},
		RunE: s.action(func(context.Context, []string) error {
			if schema {
				_, err := s.stdout.Write(scenario.Schema())
				return err
			}
			options.OnWarning = s.warn
			names, err := harness.Validate(options)
			for i := 0; err == nil && i < len(names); i++ {
				fmt.Fprintln(s.stdout, "ok", names[i])
			}
			return err
		}),
	}
	scenarioFlags(command, &options)
	clusterFlags(command, &options)
	command.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of a scenario file, for editors")
	s.containerFlag(command, func([]string) harness.Subject { return harness.Scenarios(options) })
	return command
}
