package cli

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

func (s *session) setupCommand() *cobra.Command {
	var kubernetes string
	command := &cobra.Command{
		Use: "setup", Short: "Fetch the Kubernetes binaries ahead of time, and print their folder", Args: cobra.NoArgs,
		Example: "  tardy setup --kubernetes 1.33",
		RunE: s.action(func(ctx context.Context, _ []string) error {
			display := screen.New(s.stdout, s.stderr)
			folder, err := harness.Setup(ctx, kubernetes, display.Progress)
			display.Close()
			if err == nil {
				fmt.Fprintln(s.stdout, folder)
			}
			return err
		}),
	}
	kubernetesFlag(command, &kubernetes)
	return command
}

func (s *session) doctorCommand() *cobra.Command {
	var kubernetes string
	command := &cobra.Command{
		Use: "doctor", Short: "Say what this machine lacks for running trials", Args: cobra.NoArgs,
		RunE: s.action(func(ctx context.Context, _ []string) error {
			diagnoses, err := harness.Doctor(ctx, kubernetes)
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(s.stdout, 0, 0, 2, ' ', 0)
			for _, diagnosis := range diagnoses {
				mark := "ok"
				if !diagnosis.OK {
					mark = "PROBLEM"
					s.status = exitBroken
				}
				fmt.Fprintf(table, "%s\t%s\t%s\n", mark, diagnosis.Subject, screen.Text(diagnosis.Detail))
			}
			return table.Flush()
		}),
	}
	kubernetesFlag(command, &kubernetes)
	return command
}

func (s *session) cleanCommand() *cobra.Command {
	var cache bool
	command := &cobra.Command{
		Use: "clean", Short: "Remove what killed runs left behind", Args: cobra.NoArgs,
		Long: "Remove the kind clusters, temporary folders and partial downloads of runs that were killed, and kind clusters that were kept.\nResults and running trials are left alone.",
		RunE: s.action(func(context.Context, []string) error {
			removed, err := harness.Clean(cache)
			for _, path := range removed {
				fmt.Fprintln(s.stdout, "removed", screen.Text(path))
			}
			if len(removed) == 0 && err == nil {
				fmt.Fprintln(s.stdout, "nothing to remove")
			}
			return err
		}),
	}
	command.Flags().BoolVar(&cache, "cache", false, "remove the cached Kubernetes binaries and images too")
	return command
}

func (s *session) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print Tardy's version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { fmt.Fprintln(s.stdout, "tardy version", harness.Version()) },
	}
}
