package program

import (
	"context"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Process tells a person where to find a program.
type Process struct {
	Program string
	// Pod is empty unless it runs in one.
	Pod string
	// PID is 0 if it does not run, or is no process of this machine.
	PID int
	// Log is the path of its output.
	Log string
	// Hung says that it is a gate which was still running at its timeout.
	Hung bool
}

func (p *Program) process() Process {
	return Process{Program: p.Name, Log: filepath.Join(p.registry.options.LogDir, trace.LogName(p.Name))}
}

func (i *Instance) process() Process {
	found := i.program.process()
	found.Pod = i.output.pod
	found.PID = i.PID()
	found.Hung = i.isAside
	return found
}

// putAside stops it, so that it has as little effect on the rest of the trial as if it had been killed.
func (i *Instance) putAside() {
	i.Signal(syscall.SIGSTOP)
	i.program.update(func() {
		i.isAside = true
		i.program.hung = append(i.program.hung, i)
	})
}

// Inspect lets the gates that hung run on, and lists every program: once for each process, or once if it has none.
func (r *Registry) Inspect() []Process {
	var all []Process
	for _, p := range r.All() {
		p.update(func() {
			for _, hung := range p.hung {
				hung.Signal(syscall.SIGCONT)
			}
			instances := slices.Concat(p.running, p.hung)
			for _, instance := range instances {
				all = append(all, instance.process())
			}
			if len(instances) == 0 {
				all = append(all, p.process())
			}
		})
	}
	return all
}

// AwaitsDebugger reports whether it has to be started stopped. A workload's name means all its containers only if it
// is not that of one of them.
func (p *Program) AwaitsDebugger() bool {
	name := p.registry.options.Debug
	roles := p.world.Roles()
	if roles[name] == plan.Operator || roles[name].RunsToAnEnd() {
		return p.Name == name
	}
	return name != "" && p.Role != plan.System && roles.Means(name, p.Name)
}

// Linux tells nobody of a debugger, so Tardy looks for one this often.
const debuggerPoll = 50 * time.Millisecond

func (i *Instance) awaitDebugger() {
	w := i.program.world
	i.program.registry.options.OnDebug(i.process())
	for !process.IsDebugged(i.PID()) && w.Sleep(w.Context(), debuggerPoll) == nil {
		select {
		case <-i.Done():
			return
		default:
		}
	}
	i.program.update(func() { i.hadDebugger.Store(true) })
	i.Signal(syscall.SIGCONT)
}

// AwaitDebuggers returns once each program that waits for a debugger has had one, and that has gone again.
func (r *Registry) AwaitDebuggers(ctx context.Context) error {
	isDebugged := func(i *Instance) bool { return !i.hadDebugger.Load() || process.IsDebugged(i.PID()) }
	isBusy := func(p *Program) bool {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		return p.AwaitsDebugger() && slices.ContainsFunc(p.running, isDebugged)
	}
	for slices.ContainsFunc(r.All(), isBusy) {
		err := r.world.Sleep(ctx, debuggerPoll)
		if err != nil {
			return err
		}
	}
	return nil
}
