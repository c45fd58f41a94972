// Package cli is the command line, as a function of its arguments and streams.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

// The exit statuses.
const (
	exitPass         = 0
	exitFinding      = 1
	exitUsage        = 2
	exitInconclusive = 3
	exitBroken       = 4
	exitInterrupted  = 130
)

// session is one call of the command.
type session struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// began says that the arguments were accepted, so that an error is no longer one of usage.
	began  bool
	status int
	asJSON bool
}

// Main runs the command and returns its exit status.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	s := &session{stdin: stdin, stdout: stdout, stderr: stderr}
	root := &cobra.Command{
		Use:   "tardy",
		Short: "Reproduce Kubernetes start-up races on purpose",
		Long: `Tardy starts a real control plane, makes the things that a program depends on arrive late, and checks that the
program converges or says what it is waiting for.

Exit status: 0 pass, 1 a finding, 2 bad usage or input, 3 inconclusive, 4 Tardy or the cluster failed, 130 interrupted.`,
		Example: `  tardy explore -f manifests/ -- ./bootstrap.sh   look for races in a script
  tardy init && tardy explore                     or in the project in this folder
  tardy run scenarios/ --seeds 20                 run the scenarios that you have written`,
		Version: harness.Version(), SilenceErrors: true, SilenceUsage: true,
	}
	root.AddCommand(s.runCommand(), s.exploreCommand(), s.replayCommand(), s.shrinkCommand(), s.reportCommand(), s.initCommand(),
		s.validateCommand(), s.setupCommand(), s.doctorCommand(), s.cleanCommand(), s.versionCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	addCompletion(root)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "tardy: interrupted")
		return exitInterrupted
	case err == nil:
		return s.status
	case !s.began:
		fmt.Fprintf(stderr, "tardy: %s\nRun '%s --help' for usage.\n", screen.Text(err.Error()), command.CommandPath())
		return exitUsage
	case harness.IsBadInput(err):
		fmt.Fprintln(stderr, screen.Text(err.Error()))
		return exitUsage
	}
	fmt.Fprintln(stderr, "tardy:", screen.Text(err.Error()))
	return exitBroken
}

// action marks where usage ends and the work begins.
func (s *session) action(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		s.began = true
		return work(command.Context(), args)
	}
}

func needsPaths(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("give a scenario file, or a folder of them")
	}
	return nil
}

func (s *session) warn(warning string) {
	fmt.Fprintln(s.stderr, "tardy: warning:", screen.Text(warning))
}
