package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// Container is one run of a command.
type Container struct {
	Name, Image string
	// Flags are those of docker create.
	Flags   []string
	Command []string
	// Stdin is nil for a command that reads none, since the engine would take all of the input anyway.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// NewName returns a random name for a container.
func NewName() string { return "tardy-run-" + strings.ToLower(rand.Text()[:8]) }

// Bind returns the flag that mounts a path of the engine's machine. Unlike --volume it takes any name, and never makes the source.
func Bind(source, target string, options ...string) string {
	var line strings.Builder
	fields := append([]string{"type=bind", "source=" + source, "target=" + target}, options...)
	_ = csv.NewWriter(&line).WriteAll([][]string{fields}) // a builder takes everything
	return "--mount=" + strings.TrimSuffix(line.String(), "\n")
}

// Run returns the command's exit status. When ctx ends the command gets SIGTERM, and is waited for. The container is
// gone afterwards, however this process ends.
func (e Engine) Run(ctx context.Context, c Container) (int, error) {
	remove, err := e.removeAtExit(c.Name)
	if err != nil {
		return 0, err
	}
	defer remove()
	create := []string{"create", "--name=" + c.Name, "--pull=never", "--log-driver=none", "--stop-timeout=0", "--entrypoint=" + c.Command[0]}
	start := []string{"start", "--attach"}
	if c.Stdin != nil {
		create, start = append(create, "--interactive"), append(start, "--interactive")
	}
	// A command that is cut short would leave the engine to finish it, after the removal.
	steady := context.WithoutCancel(ctx)
	_, err = e.ask(steady, nil, slices.Concat(create, c.Flags, []string{"--", c.Image}, c.Command[1:])...)
	if err != nil || ctx.Err() != nil {
		return 0, cmp.Or(context.Cause(ctx), err)
	}
	client := e.command(steady, append(start, c.Name)...)
	client.Stdin, client.Stdout, client.Stderr = c.Stdin, c.Stdout, c.Stderr
	defer context.AfterFunc(ctx, func() {
		_, err := e.ask(steady, nil, "kill", "--signal=TERM", c.Name)
		if err != nil { // it has not started yet, so it has nothing to save
			_, _ = e.ask(steady, nil, "rm", "--force", "--volumes", c.Name)
		}
	})()
	_ = client.Run() // it exits 1 for a failure of its own too, which must not pass for the command's status
	status, err := e.exitStatus(steady, c.Name)
	if err != nil {
		return 0, cmp.Or(context.Cause(ctx), err)
	}
	return status, nil
}

func (e Engine) exitStatus(ctx context.Context, name string) (int, error) {
	var state struct {
		Status, Error string
		ExitCode      int
	}
	answer, err := e.ask(ctx, nil, "container", "inspect", "--format", "{{json .State}}", name)
	if err == nil {
		err = json.Unmarshal([]byte(answer), &state)
	}
	switch {
	case err != nil:
		return 0, err
	case state.Error != "":
		return 0, errors.New(state.Error)
	case state.Status != "exited" && state.Status != "stopped": // podman has both
		return 0, fmt.Errorf("%s start ended while the container was %s", e, state.Status)
	}
	return state.ExitCode, nil
}

// removeAtExit leaves the removal to a shell that waits for the end of its input, which the kernel sees to even after SIGKILL.
func (e Engine) removeAtExit(name string) (removeNow func(), err error) {
	shell := exec.Command("/bin/sh", "-c", `read -r _; exec "$0" rm --force --volumes "$1"`, string(e), name)
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start the shell that removes the container: %w", err)
	}
	return func() {
		_ = input.Close()
		_ = shell.Wait() // there may never have been a container
	}, nil
}
