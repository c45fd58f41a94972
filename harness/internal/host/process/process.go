// Package process runs child processes so that neither they nor their children outlive Tardy.
package process

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Spec says what to start.
type Spec struct {
	Path string
	Args []string
	Dir  string
	Env  []string
	// OnLine, if set, gets each line of standard output and standard error, in the order written.
	OnLine func(string)
	// Contain also ends, on Linux, the descendants that leave the process group. It costs one more process.
	Contain bool
	// Remap, if set, shows the process some folders at other paths.
	Remap *Remap
	// Stopped leaves a contained process stopped before its first instruction, on Linux.
	Stopped bool
	// Starter, if set, puts it on another clock.
	Starter Starter
}

// Starter takes the place of a command's own Start. A nil one calls that.
type Starter func(*exec.Cmd) error

// Start starts the command.
func (s Starter) Start(cmd *exec.Cmd) error {
	if s == nil {
		return cmd.Start()
	}
	return s(cmd)
}

// Exit is how a process ended. Signal is empty unless one ended it, and then Code is 128 plus its number.
type Exit struct {
	Code   int
	Signal string
	// Why is set for an end that was not the program's doing.
	Why string
}

func (e Exit) String() string {
	if e.Signal != "" {
		return "was ended by " + e.Signal
	}
	return fmt.Sprintf("exited %d", e.Code)
}

// Process is a running child and its process group.
type Process struct {
	child child
	done  chan struct{}
	exit  Exit
	tail  Tail

	mutex  sync.Mutex
	reaped bool
}

// command is all that it takes to start a process.
type command struct {
	Path      string
	Args, Env []string
	Dir       string
	// Namespaces gives it a user and a mount namespace of its own.
	Namespaces bool
	// StopAfter, unless 0, is the number of execs after which it is left stopped.
	StopAfter int
}

// child is a process that has been started.
type child struct {
	// pid is also its process group. root is the process under which all its descendants are.
	pid, root int
	// wait returns once it has ended.
	wait func() syscall.WaitStatus
}

// Start starts the process in a session of its own, where no terminal and no Ctrl-C reaches it.
func Start(spec Spec) (*Process, error) {
	guard, err := theWatchdog()
	if err != nil {
		return nil, err
	}
	c := command{Path: spec.Path, Args: append([]string{spec.Path}, spec.Args...), Env: slices.Clip(spec.Env), Dir: spec.Dir}
	if spec.Stopped {
		c.StopAfter = 1
	}
	if spec.Remap != nil {
		err = spec.Remap.apply(&c)
		if err != nil {
			return nil, fmt.Errorf("making the root folder of %s: %w", spec.Path, err)
		}
	}
	output, writer, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("making a pipe for the output of %s: %w", spec.Path, err)
	}
	defer writer.Close()
	start := startDirectly
	if spec.Contain {
		start = startContained
	}
	p := &Process{done: make(chan struct{})}
	p.child, err = start(c, writer, spec.Starter)
	if err != nil {
		_ = output.Close()
		return nil, err
	}
	guard.watch(p.child.pid)
	go p.follow(output, spec.OnLine, guard)
	return p, nil
}

func startDirectly(c command, output *os.File, starter Starter) (child, error) {
	attributes, err := attributesFor(c)
	if err != nil {
		return child{}, err
	}
	cmd := &exec.Cmd{
		Path: c.Path, Args: c.Args, Dir: c.Dir, Env: append([]string{}, c.Env...), Stdout: output, Stderr: output, SysProcAttr: attributes,
	}
	err = starter.Start(cmd)
	if err != nil {
		return child{}, err
	}
	return child{pid: cmd.Process.Pid, root: cmd.Process.Pid, wait: func() syscall.WaitStatus { return waitFor(cmd) }}, nil
}

func waitFor(cmd *exec.Cmd) syscall.WaitStatus {
	_ = cmd.Wait() // the status is in ProcessState
	status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
	return status
}

// follow reads the output, and closes done when both it and the process have ended.
func (p *Process) follow(output *os.File, onLine func(string), guard watchdog) {
	defer close(p.done)
	defer output.Close()
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		ReadLines(output, func(line string) {
			p.tail.Add(line)
			if onLine != nil {
				onLine(line)
			}
		})
	}()
	p.reap()
	guard.forget(p.child.pid)
	// A descendant that could not be ended may hold the pipe open for ever.
	giveUp := time.AfterFunc(2*time.Second, func() { _ = output.SetReadDeadline(time.Now()) })
	defer giveUp.Stop()
	<-drained
}

// ExitOf returns how a process with that status ended.
func ExitOf(status syscall.WaitStatus) Exit {
	if status.Signaled() {
		return Exit{Code: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())}
	}
	return Exit{Code: status.ExitStatus()}
}

func (p *Process) reap() {
	p.exit = ExitOf(p.child.wait())
	p.Signal(syscall.SIGKILL) // as in a container, what the main process leaves behind ends with it
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.reaped = true
}

// PID returns its id.
func (p *Process) PID() int { return p.child.pid }

// Done is closed once the process has ended and all its output has been read.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait blocks until Done and returns how the process ended.
func (p *Process) Wait() Exit {
	<-p.done
	return p.exit
}

// Signal sends the signal to the process group, and reports whether it was still there.
func (p *Process) Signal(signal syscall.Signal) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return !p.reaped && syscall.Kill(-p.child.pid, signal) == nil
}

// Kill ends the process group and waits for that.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}

// Failure describes the end of a process that should not have ended, with its last output.
func (p *Process) Failure(name string) error {
	exit := p.Wait()
	if len(p.tail.Lines()) == 0 {
		return fmt.Errorf("%s %s and printed nothing", name, exit)
	}
	return fmt.Errorf("%s %s; its last output:\n    %s", name, exit, strings.Join(p.tail.Lines(), "\n    "))
}

// Run runs the process to its end, which is an error unless it exits 0.
func Run(ctx context.Context, name string, spec Spec) error {
	p, err := Start(spec)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, p.Kill)()
	exit := p.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if exit.Code != 0 {
		return p.Failure(name)
	}
	return nil
}
