// Package process runs child processes so that neither they nor their children outlive Tardy.
package process

import (
	"context"
	"errors"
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
	// Remap, if set, shows the process some folders at other paths.
	Remap *Remap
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
	pid  int
	done chan struct{}
	exit Exit

	Lines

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
		return nil, err
	}
	defer writer.Close()
	marker := newMarker()
	cmd := &exec.Cmd{
		Path: spec.Path, Args: append([]string{spec.Path}, spec.Args...), Dir: spec.Dir, Env: append(slices.Clone(spec.Env), marker),
		Stdout: writer, Stderr: writer, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if spec.Remap != nil {
		err = spec.Remap.apply(cmd)
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	p := &Process{pid: cmd.Process.Pid, done: make(chan struct{})}
	guard.watch(p.pid)
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		p.Read(output, spec.OnLine)
	}()
	go func() {
		defer close(p.done)
		p.reap(cmd)
		killMarked(marker)
		guard.forget(p.pid)
		// Something that escaped both the group and the marker may hold the pipe open for ever.
		giveUp := time.AfterFunc(2*time.Second, func() { _ = output.SetReadDeadline(time.Now()) })
		<-drained
		giveUp.Stop()
		_ = output.Close()
	}()
	return p, nil
}

func (p *Process) reap(cmd *exec.Cmd) {
	_ = cmd.Wait() // the status is in ProcessState
	p.exit = Exit{Code: cmd.ProcessState.ExitCode()}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		p.exit = Exit{Code: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())}
	}
	p.Signal(syscall.SIGKILL) // as in a container, what the main process leaves behind ends with it
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.reaped = true
}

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
	return !p.reaped && syscall.Kill(-p.pid, signal) == nil
}

// Kill ends the process group and waits for that.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}

// Failure describes the end of a process that should not have ended, with its last output.
func (p *Process) Failure(name string) error {
	exit := p.Wait()
	if len(p.Tail()) == 0 {
		return fmt.Errorf("%s %s and printed nothing", name, exit)
	}
	return fmt.Errorf("%s %s; its last output:\n    %s", name, exit, strings.Join(p.Tail(), "\n    "))
}

// Run runs the process to its end, which is an error unless it exits 0.
func Run(ctx context.Context, name string, spec Spec) error {
	p, err := Start(spec)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, p.Kill)()
	if exit := p.Wait(); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if exit.Code != 0 {
		return p.Failure(name)
	}
	return nil
}
