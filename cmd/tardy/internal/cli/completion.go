package cli

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// addCompletion adds the completion command, and has flags complete file names only if they take a path.
func addCompletion(root *cobra.Command) {
	for _, command := range root.Commands() {
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			var values []string
			value, _ := pflag.UnquoteUsage(flag)
			switch value {
			case "PATH", "FILE", "DIR":
				return
			}
			choices, isChoice := flag.Value.(choice)
			if isChoice {
				values = choices.allowed
			}
			_ = command.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
		})
	}
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	// Cobra would print its help and exit 0, and a redirect would save that as the script.
	completion.Args = cobra.ArbitraryArgs
	completion.Example = "  source <(tardy completion bash)"
	completion.RunE = func(*cobra.Command, []string) error { return errors.New("give one of bash, zsh, fish, powershell") }
}
