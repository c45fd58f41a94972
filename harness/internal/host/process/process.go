// Package process runs child processes so that neither they nor their children outlive Tardy.
package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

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
	cmd  *exec.Cmd
	done chan struct{}
	exit Exit
	tail Tail

	mutex  sync.Mutex
	reaped bool
}

// Start starts the process in a session of its own, where no terminal and no Ctrl-C reaches it.
func Start(spec Spec) (*Process, error) {
	guard, err := theWatchdog()
	if err != nil {
		return nil, err
	}
	output, writer, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("making a pipe for the output of %s: %w", spec.Path, err)
	}
	defer writer.Close()
	p := &Process{done: make(chan struct{}), cmd: &exec.Cmd{
		Path: spec.Path, Args: append([]string{spec.Path}, spec.Args...), Dir: spec.Dir, Env: append([]string{}, spec.Env...),
		Stdout: writer, Stderr: writer, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}}
	err = spec.Starter.Start(p.cmd)
	if err != nil {
		_ = output.Close()
		return nil, err
	}
	guard.watch(p.PID())
	go p.follow(output, spec.OnLine, guard)
	return p, nil
}

// IsUnrunnable reports whether a start has failed because of the command, and not of the machine.
func IsUnrunnable(err error) bool {
	return errors.Is(err, syscall.ENOEXEC) || errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.EACCES) || errors.Is(err, syscall.EINVAL)
}

// follow reads the output, and closes done when both it and the process have ended.
func (p *Process) follow(output *os.File, onLine func(string), guard watchdog) {
	defer close(p.done)
	lines := Follow(output, func(line string) {
		p.tail.Add(line)
		if onLine != nil {
			onLine(line)
		}
	})
	p.reap()
	guard.forget(p.PID())
	lines.Drain()
}

// ExitOf returns how a process with that status ended.
func ExitOf(status syscall.WaitStatus) Exit {
	if status.Signaled() {
		return Exit{Code: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())}
	}
	return Exit{Code: status.ExitStatus()}
}

func (p *Process) reap() {
	_ = p.cmd.Wait() // the status is in ProcessState
	status, _ := p.cmd.ProcessState.Sys().(syscall.WaitStatus)
	p.exit = ExitOf(status)
	p.Signal(syscall.SIGKILL) // as in a container, what the main process leaves behind ends with it
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.reaped = true
}

// PID returns its id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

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
	return !p.reaped && syscall.Kill(-p.PID(), signal) == nil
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
