package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

var containerChoices = []string{harness.ContainerAuto, harness.ContainerAlways, harness.ContainerNever}

// containerFlag lets a container take over the command, whose RunE must be set.
func (s *session) containerFlag(command *cobra.Command, subject func(args []string) harness.Subject) {
	call := harness.Invocation{Container: harness.ContainerAuto, Say: func(line string) { fmt.Fprintln(s.stderr, "tardy:", screen.Text(line)) }}
	command.Flags().Var(choice{&call.Container, "WHEN", containerChoices}, "container",
		"run in a Docker or podman container: always, never, or with auto where this machine cannot run the scenarios")
	runHere := command.RunE
	command.RunE = s.action(func(ctx context.Context, args []string) error {
		call.Args, call.Stdout, call.Stderr = s.args, s.stdout, s.stderr
		call.Debugs = valueOf(command, "debug") != ""
		call.IsTerminal = screen.IsTerminal(s.stdout) && screen.IsTerminal(s.stderr)
		if readsInput(command) {
			file, _ := s.stdin.(io.Writer)
			call.Stdin, call.IsTerminal = s.stdin, call.IsTerminal && screen.IsTerminal(file)
		}
		status, isDone, err := harness.Delegate(ctx, call, subject(args))
		if err != nil {
			return err
		} else if !isDone {
			return runHere(command, args)
		}
		// The Tardy in the container has said what an interrupt meant to it, unless the signal came too early for that.
		s.status, s.stopIsEnd = status, status == exitPass || status == exitInterrupted
		return nil
	})
}

func readsInput(command *cobra.Command) bool {
	runsUsersCommand := command.Name() == "cluster" && command.ArgsLenAtDash() >= 0
	return runsUsersCommand || valueOf(command, "like") == "-" || valueOf(command, "pause-on-failure") == "true"
}

// valueOf returns "" for a flag that the command does not have.
func valueOf(command *cobra.Command, name string) string {
	flag := command.Flags().Lookup(name)
	if flag == nil {
		return ""
	}
	return flag.Value.String()
}
