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
	// Every trial passed, or explore has no finding other than known ones.
	exitPass = 0
	// There is a finding. This takes precedence over 3.
	exitFinding = 1
	// The usage or the input is bad, which includes a manifest that the server refuses and, for explore, a run without faults that
	// does not pass. The run stops at once.
	exitUsage = 2
	// A trial was inconclusive, or a shard is missing from a report.
	//
	// Explore exits 3 if a failure could not be settled, if it had nothing to try or no time, if no fault fired, or if over a quarter
	// of the plans whose faults fired were inconclusive. It exits 3 at best if the runs without faults pass only on the real clock,
	// since that may be a race that needs no fault.
	exitInconclusive = 3
	// Tardy, the cluster or the machine failed. The run stops at once, and this takes precedence over 1.
	//
	// If a worker process dies, its trial is run once more before that, other than on an existing cluster.
	exitBroken = 4
	// Tardy was interrupted.
	//
	// At SIGINT, SIGTERM or SIGHUP it saves its results and cleans up. Another signal, more than a second later, ends it at once. Even
	// after SIGKILL its servers and programs end, other than a process on macOS that has left its process group.
	exitInterrupted = 130
)

// session is one call of the command.
type session struct {
	args           []string
	stdin          io.Reader
	stdout, stderr io.Writer
	// began says that the arguments were accepted, so that an error is no longer one of usage.
	began  bool
	status int
	asJSON bool
	// stopIsEnd says that an interrupt is how the command is meant to end.
	stopIsEnd bool
}

// Main runs the command and returns its exit status.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	s := &session{args: args, stdin: stdin, stdout: stdout, stderr: stderr}
	root := s.rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	addCompletion(root)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case ctx.Err() != nil && !s.stopIsEnd:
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

// Commands returns the tree of commands, for the reference to be generated from.
func Commands() *cobra.Command {
	root := new(session).rootCommand()
	addCompletion(root)
	return root
}

func (s *session) rootCommand() *cobra.Command {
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
	root.AddCommand(s.runCommand(), s.exploreCommand(), s.clusterCommand(), s.replayCommand(), s.shrinkCommand(), s.reportCommand(), s.initCommand(),
		s.validateCommand(), s.setupCommand(), s.doctorCommand(), s.cleanCommand(), s.versionCommand())
	return root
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

// splitAtDash returns the one scenario, if any, and the command after --.
func splitAtDash(command *cobra.Command, args []string) (paths, after []string, err error) {
	paths = args
	if command.ArgsLenAtDash() >= 0 {
		paths, after = args[:command.ArgsLenAtDash()], args[command.ArgsLenAtDash():]
	}
	if len(paths) > 1 {
		err = errors.New("give one scenario, or put -- before the command")
	}
	return paths, after, err
}

func (s *session) warn(warning string) {
	fmt.Fprintln(s.stderr, "tardy: warning:", screen.Text(warning))
}
