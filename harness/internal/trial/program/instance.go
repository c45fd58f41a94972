package program

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/projection"
)

// Instance is one run of a program. A program that runs in pods can have several at once.
type Instance struct {
	Running
	program       *Program
	output        *output
	stopMeasuring func()
	// signalled holds the signals that faults have sent to it. The program's mutex guards it.
	signalled []sent
	// isAside says that the trial takes it for killed, while it is only stopped.
	isAside     bool
	hadDebugger atomic.Bool
}

// StartIn records the program's start in a pod with those volumes. The caller must call Finish.
func (p *Program) StartIn(pod string, volumes *projection.Set, launch func(onLine func(string)) (Running, error)) (*Instance, error) {
	at := p.placeIn(pod, volumes)
	return p.start(at, func() (Running, error) { return launch(at.output.line) })
}

func (p *Program) start(at *place, launch func() (Running, error)) (*Instance, error) {
	started := &Instance{program: p, output: at.output}
	var err error
	// A change of a mount must come either before the start or after its record, or it could not be told which files the run has read.
	if at.volumes != nil {
		at.volumes.Lock()
	}
	p.update(func() {
		p.world.Record(trace.Event{Type: trace.Start, Program: p.Name, Pod: at.output.pod})
		started.Running, err = launch()
		if err == nil {
			p.running = append(p.running, started)
			p.blocked = ""
		}
	})
	if at.volumes != nil {
		at.volumes.Unlock()
	}
	if err != nil {
		return nil, err
	}
	if p.AwaitsDebugger() {
		started.awaitDebugger()
	}
	started.stopMeasuring = p.world.Meter.Follow(p.Name, p.Role.RunsToAnEnd(), started.Threads)
	return started, nil
}

// Finish waits for its end, and records that unless ctx has ended. The run holds what only the caller knows: why it
// was ended, and any last words that were not in its output.
func (i *Instance) Finish(ctx context.Context, run Run) Run {
	p := i.program
	why := run.Why
	run.Exit = process.ExitOf(syscall.WaitStatus(syscall.SIGKILL))
	if !i.isAside {
		run.Exit = i.Wait()
	}
	run.Why = cmp.Or(why, run.Why)
	// A fault in overtime waits for this, so it comes after the exit is in the trace.
	defer i.stopMeasuring()
	run.Output = append(i.output.endRun(), run.Output...)
	losses := p.world.Meter.Losses()
	p.update(func() {
		fault := killer(i.signalled, run.Exit, p.world.Clock.Now(), losses)
		run.Killed = fault != 0
		p.running = slices.DeleteFunc(p.running, func(other *Instance) bool { return other == i })
		p.runs++
		if ctx.Err() == nil {
			p.world.Record(trace.Event{
				Type: trace.Exit, Program: p.Name, Pod: i.output.pod, Code: run.Code, Signal: run.Signal, Output: run.Output,
				Message: run.Why, TimedOut: run.TimedOut, Starved: run.Starved, Fault: fault, Probe: run.Probe,
			})
		}
	})
	return run
}
