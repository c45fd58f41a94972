package machine

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/host/engine"
	"github.com/tardy/tardy/harness/internal/plan"
)

// The values of --container.
const (
	Auto   = "auto"
	Always = "always"
	Never  = "never"
)

// insideVariable keeps the Tardy in the container, which has the same arguments, from starting another.
const insideVariable = "TARDY_IN_CONTAINER"

// Invocation is one call of the command, which a container may have to carry out.
type Invocation struct {
	// Container is Auto, Always or Never.
	Container string
	Args      []string
	// Stdin is nil unless the command reads it.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// IsTerminal says that a person has all of those streams on one terminal.
	IsTerminal bool
	// Debugs says that a debugger is to attach to a program.
	Debugs bool
	// Say gets each line for the user.
	Say func(string)
}

// Delegate carries out the invocation in a container if it has to be, and then returns its exit status.
func Delegate(ctx context.Context, call Invocation, plans func() []*plan.Plan) (status int, isDone bool, err error) {
	if call.Container == Never || os.Getenv(insideVariable) != "" {
		return 0, false, nil
	}
	needed := needsOf(plans())
	why := "--container is always"
	if call.Container != Always {
		why = thisMachine.lacks(needed)
	}
	if why == "" {
		return 0, false, nil
	}
	found, err := engine.Find(ctx)
	switch {
	case err != nil && call.Container == Always:
		return 0, false, input.Errorf("--container=always needs Docker or podman (%v)", err)
	case err != nil:
		call.Say(fmt.Sprintf("%s, and there is no container to run in (%v)", why, err))
		return 0, false, nil // the run refuses what it cannot do, with the file and the line
	case call.Debugs:
		return 0, false, input.Errorf("--debug: this has to run in a container, since %s, and your debugger would not find the program there; use --pause-on-failure", why)
	case needed.nodes && found != engine.Docker:
		return 0, false, input.Errorf("this has to run in a container, since %s, and from there only Docker can make a kind cluster; start Docker, or use --cluster embedded", why)
	}
	name := engine.NewName()
	call.Say(fmt.Sprintf("running in the %s container %s, since %s", found, name, why))
	b, err := prepare(ctx, found, needed, call)
	if err != nil {
		return 0, false, fmt.Errorf("cannot run in a container: %w", err)
	}
	c := b.container(slices.Concat([]string{b.tardy}, call.Args)...)
	c.Name, c.Stdin, c.Stdout, c.Stderr = name, call.Stdin, call.Stdout, call.Stderr
	if call.IsTerminal {
		c.Flags = append(c.Flags, "--tty")
	}
	status, err = found.Run(ctx, c)
	return status, err == nil, err
}

// diagnoseContainer says where this machine would run a scenario that has pods.
func diagnoseContainer(ctx context.Context) string {
	why := thisMachine.lacks(needs{pods: true, mounts: true})
	found, err := engine.Find(ctx)
	switch {
	case why == "" && err != nil:
		return "not needed, since this machine runs pods itself"
	case why == "":
		return fmt.Sprintf("not needed, since this machine runs pods itself; --container=always would use %s", found)
	case err != nil:
		return fmt.Sprintf("scenarios with pods are refused, since %s and there is neither Docker nor podman (%v)", why, err)
	}
	image, _ := imageFor(thisMachine.system)
	return fmt.Sprintf("scenarios with pods run in a %s container of the image %s, since %s; all others run here", found, image, why)
}
