// Package program runs operators, gates and the controller manager, each behind its own listener.
package program

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Program is one program of a trial, through all its restarts.
type Program struct {
	Name     string
	Listener *proxy.Listener

	world  *world.World
	output *output
	// prepare returns once the program can start, and start then starts it.
	prepare func(context.Context) error
	start   func() (Running, error)
	// sandbox is nil for the controller manager and for a pod.
	sandbox *sandbox

	kills atomic.Int64

	// mutex also keeps a mount from changing between a start and its record.
	mutex    sync.Mutex
	running  Running
	killedBy int
	down     int
	blocked  string
	runs     int
	changed  chan struct{}
}

// Running is a process, a container or a function, from one start to its exit.
type Running interface {
	// Done is closed once it has ended and all its output has been read.
	Done() <-chan struct{}
	Wait() process.Exit
	Tail() []string
	// Signal reports whether it was still there.
	Signal(syscall.Signal) bool
	Kill()
}

// Run is how one run of a program ended.
type Run struct {
	process.Exit
	// Killed says that a fault sent it a signal.
	Killed bool
	// TimedOut says that it had to be ended.
	TimedOut bool
	Output   []string
}

// update changes the program's state and wakes those who wait for it.
func (p *Program) update(change func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	change()
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

// await returns once ready, which is called with the mutex held, is true.
func (p *Program) await(ctx context.Context, ready func() bool) error {
	for {
		p.mutex.Lock()
		if p.changed == nil {
			p.changed = make(chan struct{})
		}
		done, changed := ready(), p.changed
		p.mutex.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Run starts the program once it can start, and returns when it has ended. The limit, unless 0, counts from the start,
// and separately for the wait before it.
func (p *Program) Run(ctx context.Context, limit time.Duration) (Run, error) {
	limited := func() (context.Context, context.CancelFunc) {
		if limit == 0 {
			return context.WithCancel(ctx)
		}
		return context.WithTimeout(ctx, limit)
	}
	if err := p.await(ctx, func() bool { return p.down == 0 }); err != nil {
		return Run{}, err
	}
	preparing, cancel := limited()
	defer cancel()
	if err := p.prepare(preparing); err != nil {
		return Run{TimedOut: errors.Is(err, context.DeadlineExceeded)}, err
	}
	var started Running
	var err error
	p.update(func() {
		p.world.Record(trace.Event{Type: trace.Start, Program: p.Name})
		if started, err = p.start(); err == nil {
			p.running, p.killedBy, p.blocked = started, 0, ""
		}
	})
	if err != nil {
		return Run{}, err
	}
	running, cancel := limited()
	defer cancel()
	var run Run
	select {
	case <-started.Done():
	case <-running.Done():
		run.TimedOut = true
		started.Kill()
	}
	run.Exit, run.Output = started.Wait(), started.Tail()
	p.output.flush()
	p.update(func() {
		p.running, run.Killed = nil, p.killedBy != 0
		p.runs++
		if ctx.Err() == nil {
			p.world.Record(trace.Event{
				Type: trace.Exit, Program: p.Name, Code: run.Code, Signal: run.Signal, Output: run.Output, TimedOut: run.TimedOut, Fault: p.killedBy,
				Message: run.Why,
			})
		}
	})
	return run, context.Cause(ctx)
}

// AwaitStart returns once the program has started, or has found that it cannot start yet.
func (p *Program) AwaitStart(ctx context.Context) error {
	return p.await(ctx, func() bool { return p.running != nil || p.runs > 0 || p.blocked != "" || p.down > 0 })
}

// AwaitRunning returns once the program runs.
func (p *Program) AwaitRunning(ctx context.Context) error {
	return p.await(ctx, func() bool { return p.running != nil })
}

// AwaitTrouble returns once the program has exited, or is kept from starting.
func (p *Program) AwaitTrouble(ctx context.Context) error {
	return p.await(ctx, func() bool { return p.runs > 0 || p.blocked != "" || p.down > 0 })
}

// Kills counts the times that a fault has sent it SIGKILL.
func (p *Program) Kills() int64 { return p.kills.Load() }

// HasExited reports whether a run of it has ended.
func (p *Program) HasExited() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.runs > 0
}

// Blocked says what the program is waiting for before it can start, or is "".
func (p *Program) Blocked() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.blocked
}

// Signal sends a fault's signal to the program and its children, and calls sent before any exit can be recorded.
// It returns the process, or nil if none runs. After any signal but SIGSTOP the program stays down until LetRestart.
func (p *Program) Signal(signal syscall.Signal, fault int, sent func()) Running {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.running == nil || !p.running.Signal(signal) {
		return nil
	}
	if signal == syscall.SIGKILL {
		p.kills.Add(1)
	}
	if sent(); signal != syscall.SIGSTOP {
		p.killedBy = fault
		p.down++
	}
	return p.running
}

// LetRestart follows each Signal that keeps the program down.
func (p *Program) LetRestart() { p.update(func() { p.down-- }) }

// Close must follow the end of every Run. It returns once the server is done with the program's requests.
func (p *Program) Close() error {
	p.Listener.Close()
	if p.sandbox != nil {
		p.sandbox.close()
	}
	return p.output.close()
}
