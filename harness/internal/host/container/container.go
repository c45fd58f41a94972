// Package container runs containers without root and without a container engine, in Linux's user namespaces.
//
// A Node is a helper process that owns a private network. Each Pod has a network namespace in it, joined to the node's
// by a veth pair, and each Container has a file system and processes of its own. All of them end when the socket that
// connects them to Tardy closes, which the kernel sees to however Tardy ends.
//
// A local program is a Container too. It is in no Pod, and shares the machine's network, processes and files.
package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/host/scratch"
)

// The addresses of a node's network. Nothing in it leads to the machine's.
var (
	// NodeAddress is the pods' gateway, and where probes come from.
	NodeAddress = netip.MustParseAddr("192.0.2.1")
	// PodRange holds the addresses of pods.
	PodRange = netip.MustParsePrefix("10.244.0.0/16")
)

// Spec says what a container runs, and what it sees.
type Spec struct {
	// Image is the folder that its root starts as a copy of. Without one the root starts empty.
	Image string
	// Links holds the targets of symbolic links to add to the root, by their paths.
	Links  map[string]string
	Mounts []Mount
	// ReadOnly keeps it from writing anywhere but in its mounts.
	ReadOnly bool
	// Writable holds folders of the root that are there, and can be written to, in any case.
	Writable []string

	Args, Env []string
	Dir       string
	UID, GID  int
	// Groups holds the user's further groups, of which the node must have room for all.
	Groups []int
	// Stopped leaves its main process stopped before the first instruction.
	Stopped bool
	// Stdin gives its main process an input for those who attach, which with StdinOnce ends when the first one's does.
	// Terminal gives it a terminal.
	Stdin, StdinOnce, Terminal bool
	// IsLocal is set by StartLocal.
	IsLocal bool
}

// Mount shows a file or a folder of this machine at a path in the container.
type Mount struct {
	Source, Target string
	ReadOnly       bool
}

// UnrunnableError says that the container was set up, and its command could not be run.
type UnrunnableError struct{ Cause string }

func (e *UnrunnableError) Error() string { return e.Cause }

// Container is a running container.
type Container struct {
	control *net.UnixConn
	// pid is that of the helper which starts its processes, as this machine numbers it.
	pid  int
	main int
	done chan struct{}
	exit process.Exit

	sharesProcesses bool
	// console has no files unless the spec asks for an input or a terminal.
	console   console
	stdinOnce bool
	// viewers holds each *viewer that is attached.
	viewers sync.Map
}

// Start starts a container in the pod. Each line of its output goes to onLine.
func (p *Pod) Start(spec Spec, onLine func(string)) (*Container, error) {
	stage, err := os.MkdirTemp(p.stage, "")
	if err != nil {
		return nil, fmt.Errorf("making a container's folder: %w", err)
	}
	c, started, err := p.startOn(stage, spec, onLine)
	if err != nil {
		return nil, errors.Join(err, scratch.RemoveAll(stage))
	}
	go func() {
		defer close(c.done)
		defer c.control.Close()
		c.exit = started.wait()
		c.console.close()
		_ = scratch.RemoveAll(stage) // what is left goes with the node's folder
	}()
	return c, nil
}

func (p *Pod) startOn(stage string, spec Spec, onLine func(string)) (*Container, *launched, error) {
	control, pid, err := branch(p.control, request{})
	if err != nil {
		return nil, nil, fmt.Errorf("making a container's namespaces: %w", err)
	}
	c := &Container{control: control, pid: pid, done: make(chan struct{}), sharesProcesses: p.sharesProcesses, stdinOnce: spec.StdinOnce}
	descriptors := filepath.Join(stage, "fd")
	if !p.sharesProcesses {
		spec.Mounts = append(slices.Clip(spec.Mounts), Mount{Source: descriptors, Target: "/proc/1/fd", ReadOnly: true})
	}
	pipe := func() (*os.File, *os.File, error) { return namedOutput(descriptors) }
	started, err := c.launchMain(request{Spec: &spec, Stage: stage, HasTerminal: spec.Terminal}, pipe, onLine)
	if err != nil {
		_ = control.Close()
		return nil, nil, err
	}
	c.main = process.FirstChild(pid)
	return c, started, nil
}

// launched is a process in a container.
type launched struct {
	call *call
	// pid is its id, as its helper numbers it.
	pid     int
	outputs []process.Output
}

// pipeMaker is os.Pipe, or its like.
type pipeMaker func() (reader, writer *os.File, err error)

// launchMain starts the main process of a pod's container. Its two outputs share a pipe, which keeps their lines in order, unless it has
// an input: then a client will attach, and tell them apart.
func (c *Container) launchMain(r request, pipe pipeMaker, onLine func(string)) (started *launched, err error) {
	if !r.Spec.Stdin && !r.Spec.Terminal {
		return c.launch(r, pipe, onLine)
	}
	var standard []*os.File
	c.console, standard, err = openConsole(r.Spec.Terminal)
	if err != nil {
		return nil, err
	}
	defer closeAll(standard...)
	var turns sync.Mutex
	inTurn := func(line string) {
		turns.Lock()
		defer turns.Unlock()
		onLine(line)
	}
	started, err = c.launch(r, pipe, inTurn, standard...)
	if err != nil {
		c.console.close()
		return nil, err
	}
	for i, output := range c.console.outputs {
		started.outputs = append(started.outputs, process.Follow(output, inTurn, audience{c, i}))
	}
	return started, nil
}

func (c *Container) launch(r request, pipe pipeMaker, onLine func(string), standard ...*os.File) (*launched, error) {
	output, writer, err := pipe()
	if err != nil {
		return nil, fmt.Errorf("making a pipe for a container's output: %w", err)
	}
	started, first, err := ask(c.control, r, append([]*os.File{writer}, standard...)...)
	_ = writer.Close()
	if err != nil {
		_ = output.Close()
		return nil, err
	}
	var copies []io.Writer
	if r.Spec != nil {
		copies = append(copies, audience{container: c})
	}
	return &launched{call: started, pid: first.PID, outputs: []process.Output{process.Follow(output, onLine, copies...)}}, nil
}

func (l *launched) wait() process.Exit {
	defer l.call.Close()
	ended, err := l.call.receive()
	for _, output := range l.outputs {
		<-output.Drained
	}
	if err != nil {
		return process.ExitOf(syscall.WaitStatus(syscall.SIGKILL)) // the whole container is gone
	}
	return process.ExitOf(ended.Status)
}

// Exec runs a command in the container, as its user, until that ends or ctx does. What it has started ends with it.
func (c *Container) Exec(ctx context.Context, args []string, onLine func(string)) (process.Exit, error) {
	started, err := c.launch(request{Args: args}, os.Pipe, onLine)
	if err != nil {
		return process.Exit{}, err
	}
	stop := context.AfterFunc(ctx, func() { _ = started.call.Close() })
	defer stop()
	exit := started.wait()
	return exit, context.Cause(ctx)
}

// Signal reports whether the container was still there. SIGKILL, SIGSTOP and SIGCONT go to all of its processes, and
// any other signal to the main one. For a local program every signal goes to its process group.
func (c *Container) Signal(signal syscall.Signal) bool {
	sent, _, err := ask(c.control, request{Signal: signal})
	if err != nil {
		return false
	}
	_ = sent.Close()
	return true
}

// Kill ends the container and waits for that.
func (c *Container) Kill() {
	_ = c.control.Close()
	<-c.done
}

// Done is closed once the container has ended and all its output has been read.
func (c *Container) Done() <-chan struct{} { return c.done }

// Wait blocks until Done and returns how the main process ended.
func (c *Container) Wait() process.Exit {
	<-c.done
	return c.exit
}

// Threads returns the threads of all its processes.
func (c *Container) Threads() process.Threads { return process.ThreadsUnder(c.pid) }

// PID returns the id of its main process, as this machine numbers it.
func (c *Container) PID() int { return c.main }
