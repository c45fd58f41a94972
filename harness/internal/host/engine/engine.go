// Package engine runs containers with Docker or podman, through their commands.
package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// Engine is the command that drives a container engine.
type Engine string

// The engines, in the order in which they are tried.
const (
	Docker Engine = "docker"
	Podman Engine = "podman"
)

// Find returns the first engine that answers, or the one that kind's own variable names. Its error has the reason for each.
func Find(ctx context.Context) (Engine, error) {
	var reasons []string
	for _, e := range []Engine{Docker, Podman} {
		wanted := os.Getenv("KIND_EXPERIMENTAL_PROVIDER")
		if wanted != "" && wanted != string(e) {
			continue
		}
		if e == Docker && isShim(ctx) {
			reasons = append(reasons, "docker: it is another engine under that name")
			continue
		}
		output, err := exec.CommandContext(ctx, string(e), "ps", "--quiet").CombinedOutput()
		if err == nil {
			return e, nil
		}
		reason, _, _ := strings.Cut(cmp.Or(strings.TrimSpace(string(output)), "it is not on PATH"), "\n")
		reasons = append(reasons, string(e)+": "+reason)
	}
	return "", errors.New(cmp.Or(strings.Join(reasons, "; "), "KIND_EXPERIMENTAL_PROVIDER names neither"))
}

// isShim reports whether docker is a stand-in, such as podman's, which does not take all of Docker's flags.
func isShim(ctx context.Context) bool {
	output, err := exec.CommandContext(ctx, string(Docker), "-v").Output()
	return err == nil && !bytes.HasPrefix(output, []byte("Docker version"))
}

// command is in a session of its own, so that a Ctrl-C reaches only Tardy, which decides what becomes of a container.
func (e Engine) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, string(e), args...)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return command
}

// ask returns what one of the engine's commands prints. An error has its complaint.
func (e Engine) ask(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	command := e.command(ctx, args...)
	command.Stdin = stdin
	output, err := command.Output()
	failure, hasFailed := errors.AsType[*exec.ExitError](err)
	if hasFailed {
		err = fmt.Errorf("%s %s: %s", e, args[0], cmp.Or(strings.TrimSpace(string(failure.Stderr)), failure.String()))
	}
	return strings.TrimSpace(string(output)), err
}

// IsRootless reports whether the engine runs as the user, who is then root in its containers.
func (e Engine) IsRootless(ctx context.Context) (bool, error) {
	format := "{{.SecurityOptions}}"
	if e == Podman {
		format = "{{if .Host.Security.Rootless}}rootless{{end}}"
	}
	answer, err := e.ask(ctx, nil, "info", "--format", format)
	return strings.Contains(answer, "rootless"), err
}

// Socket returns the path of Docker's. It refuses an engine that is reached over the network, which has other files.
func (e Engine) Socket(ctx context.Context) (string, error) {
	address, err := e.ask(ctx, nil, "context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
	path, isLocal := strings.CutPrefix(address, "unix://")
	if err == nil && !isLocal {
		err = errors.New("docker reaches its engine over the network, so a container would not have this machine's files; unset DOCKER_HOST, or use another context")
	}
	return path, err
}
