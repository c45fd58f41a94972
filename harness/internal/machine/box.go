package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/host/engine"
)

// box is the setting that all the containers of one invocation share.
type box struct {
	engine engine.Engine
	image  string
	// flags give it this machine's files, variables and network.
	flags  []string
	rights rights
	umask  int
	// tardy is the path of the Linux build.
	tardy string
}

// prepare returns a box in which Tardy has been seen to start, and to be able to do what is needed.
func prepare(ctx context.Context, e engine.Engine, needed needs, call Invocation) (*box, error) {
	var socket string
	who, err := currentUser(ctx, e)
	if err == nil && e == engine.Docker {
		socket, err = e.Socket(ctx)
	}
	if err != nil {
		return nil, err
	}
	b := &box{engine: e, rights: who.plain(), umask: syscall.Umask(0o077)}
	syscall.Umask(b.umask) // it can be read only by setting it
	b.image, err = ensureImage(ctx, e, call.Say)
	if err != nil {
		return nil, err
	}
	b.flags, err = view(b.image == emptyImage, needed, call.Args)
	if err == nil {
		b.tardy, err = b.linuxBuild(ctx, thisMachine.system, sourceFolder(), call.Say)
	}
	if err == nil && needed.nodes {
		err = b.addSocket(ctx, socket)
	}
	if err != nil {
		return nil, err
	}
	return b, b.pickRights(ctx, who, needed)
}

func (b *box) container(command ...string) engine.Container {
	withUmask := []string{"/bin/sh", "-c", fmt.Sprintf(`umask %03o; exec "$@"`, b.umask), "sh"}
	return engine.Container{
		Name: engine.NewName(), Image: b.image, Flags: slices.Concat(b.flags, b.rights.flags), Command: slices.Concat(b.rights.before, withUmask, command),
	}
}

// output runs a command that has to succeed. An error has what it has printed.
func (b *box) output(ctx context.Context, command ...string) (string, error) {
	var stdout, stderr strings.Builder
	c := b.container(command...)
	c.Stdout, c.Stderr = &stdout, &stderr
	status, err := b.engine.Run(ctx, c)
	if err == nil && status != 0 {
		err = errors.New(cmp.Or(strings.TrimSpace(stderr.String()), fmt.Sprintf("%s exited %d", command[0], status)))
	}
	return strings.TrimSpace(stdout.String()), err
}

// addSocket lets kind's library make nodes. That is as good as root on the engine's machine, so only kind gets it.
func (b *box) addSocket(ctx context.Context, path string) error {
	const inside = "/run/docker.sock"
	if thisMachine.system != "linux" {
		path = "/var/run/docker.sock" // that of the virtual machine, to which this machine's only leads
	}
	b.flags = append(b.flags, engine.Bind(path, inside), "--env=DOCKER_HOST=unix://"+inside)
	group, err := b.output(ctx, "stat", "-c", "%g", inside)
	b.flags = append(b.flags, "--group-add="+group)
	return err
}

// pickRights takes the first that work. It tries them even where there is no choice, since a shell's or the engine's
// failure to start Tardy could have the exit status of a finding.
func (b *box) pickRights(ctx context.Context, who user, needed needs) (err error) {
	choices, probe := []rights{who.plain()}, []string{b.tardy, probeArgument}
	if needed.pods || needed.mounts {
		choices, probe = who.forNamespaces(b.engine), append(probe, "mounts")
	}
	if needed.pods {
		probe = append(probe, "pods")
	}
	var causes []error
	for _, b.rights = range choices {
		_, err = b.output(ctx, probe...)
		if err == nil || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		causes = append(causes, fmt.Errorf("%s: %w", b.rights.name, err))
	}
	return errors.Join(causes...)
}

const probeArgument = "tardy-probe"

// The probe takes over before main, as the helpers do, so that it is no part of the command line.
func init() {
	if len(os.Args) < 2 || os.Args[1] != probeArgument {
		return
	}
	for _, need := range []struct {
		name string
		try  func() error
	}{{"pods", container.Available}, {"mounts", container.CanMount}} {
		if slices.Contains(os.Args[2:], need.name) && need.try() != nil {
			fmt.Fprintln(os.Stderr, cmp.Or(errors.Unwrap(need.try()), need.try())) // without the advice to use a container
			os.Exit(1)
		}
	}
	os.Exit(0)
}
