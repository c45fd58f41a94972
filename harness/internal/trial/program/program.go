// Package program runs operators, gates and the controller manager, and records the runs of all programs, also those in pods.
package program

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/projection"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Program is one program of a trial, through all its restarts and in all its pods.
type Program struct {
	Name     string
	Role     plan.Role
	Listener *proxy.Listener
	// Workload is zero unless the program runs in pods.
	Workload object.ID

	registry *Registry
	world    *world.World
	log      *logFile
	// launcher is nil for a container of pods, which their runtime starts.
	launcher launcher
	// attaching lets a launcher's requests through, at its first run.
	attaching sync.Once
	kills     atomic.Int64
	// firstOutput counts the bytes of output that were kept whole.
	firstOutput atomic.Int64

	mutex   sync.Mutex
	running []*Instance
	// places holds one for each pod by its name, or for a program outside pods one under "".
	places map[string]*place
	// hung holds the runs that were put aside at their timeout.
	hung []*Instance
	// down counts the faults that keep it from starting, by the pod, or under "" anywhere.
	down    map[string]int
	blocked string
	runs    int
}

// place is what the runs of a program in one pod, or outside pods, have in common.
type place struct {
	output *output
	// volumes is nil for the cluster's own programs.
	volumes *projection.Set
}

// placeIn returns the program's place in a pod, which takes over from an earlier pod of the same name.
func (p *Program) placeIn(pod string, volumes *projection.Set) *place {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.places[pod] == nil || p.places[pod].volumes != volumes {
		p.places[pod] = &place{output: newOutput(p, pod), volumes: volumes}
	}
	return p.places[pod]
}

func (p *Program) allPlaces() []*place {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Collect(maps.Values(p.places))
}

// Running is a process, a container or a function, from one start to its exit.
type Running interface {
	// Done is closed once it has ended and all its output has been read.
	Done() <-chan struct{}
	Wait() process.Exit
	// PID is 0 unless it is a process of its own on this machine.
	PID() int
	// Threads is empty if they are not on this machine.
	Threads() process.Threads
	// Signal reports whether it was still there.
	Signal(syscall.Signal) bool
	Kill()
}

// Run is how one run of a program ended.
type Run struct {
	process.Exit
	// Killed says that it ended because of a fault's signal.
	Killed bool
	// TimedOut says that it had to be ended, and Starved that the machine had kept it from using much of its time.
	TimedOut, Starved bool
	Output            []string
	// Probe names the probe or the hook for whose failure the kubelet ended it.
	Probe string
}

// update changes the program's state and wakes those who wait for it.
func (p *Program) update(change func()) {
	defer p.registry.changes.Announce()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	change()
}

// await returns once ready, which is called with the mutex held, is true.
func (p *Program) await(ctx context.Context, ready func() bool) error {
	return p.registry.changes.Await(ctx, func() bool {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		return ready()
	})
}

// AwaitTurn returns once no fault keeps the program down, in that pod if it has one.
func (p *Program) AwaitTurn(ctx context.Context, pod string) error {
	return p.await(ctx, func() bool { return p.down[""]+p.down[pod] == 0 })
}

// Run starts a program that is in no pod once it can start, and returns when it has ended. The limit, unless 0, counts from the start,
// and separately for the wait before it.
func (p *Program) Run(ctx context.Context, limit time.Duration) (Run, error) {
	p.attaching.Do(func() { p.Listener.Attach(p.Name, p.registry.options.Handle, p.world.Abort) })
	err := p.AwaitTurn(ctx, "")
	if err != nil {
		return Run{}, err
	}
	run, err := p.within(ctx, limit, p.launcher.prepare)
	if err != nil {
		return run, err
	}
	started, err := p.start(p.places[""], p.launcher.start)
	if err != nil {
		return Run{}, err
	}
	run, err = p.within(ctx, limit, func(ctx context.Context) error {
		select {
		case <-started.Done():
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
	if run.TimedOut && p.registry.options.KeepHung && started.PID() != 0 {
		started.putAside()
	} else if err != nil {
		started.Kill()
	}
	return started.Finish(ctx, run), context.Cause(ctx)
}

// within does the work, and says whether the limit ended that.
func (p *Program) within(ctx context.Context, limit time.Duration, work func(context.Context) error) (Run, error) {
	if limit == 0 {
		return Run{}, work(ctx)
	}
	began := p.world.Clock.Now()
	limited, cancel := p.world.Meter.Limit(ctx, limit)
	defer cancel()
	err := work(limited)
	if err != nil && errors.Is(context.Cause(limited), context.DeadlineExceeded) {
		return Run{TimedOut: true, Starved: p.world.Meter.Starved(limit, began)}, err
	}
	return Run{}, err
}

// AwaitObject keeps the program from starting until the object is as it needs it.
func (p *Program) AwaitObject(ctx context.Context, source manifest.Source) error {
	isThere := func() bool { return source.IsIn(p.world.Mirror.Get(source.Object)) }
	if isThere() {
		return nil
	}
	effect := "cannot start without " + source.Object.String()
	p.update(func() { p.blocked = effect })
	p.world.Record(trace.Event{Type: trace.Blocked, Program: p.Name, Object: source.Object, Message: effect})
	met := p.world.Needs.Add(world.Need{Program: p.Name, Object: source.Object, Effect: effect})
	defer met()
	return p.world.Mirror.Await(ctx, isThere)
}

// AwaitStart returns once the program has started, or has found that it cannot start yet.
func (p *Program) AwaitStart(ctx context.Context) error {
	isAtWork := func(i *Instance) bool { return !p.AwaitsDebugger() || i.hadDebugger.Load() }
	return p.await(ctx, func() bool { return slices.ContainsFunc(p.running, isAtWork) || p.isInTrouble() })
}

// AwaitTrouble returns once the program has exited, or is kept from starting.
func (p *Program) AwaitTrouble(ctx context.Context) error {
	return p.await(ctx, p.isInTrouble)
}

// isInTrouble must be called with the mutex held.
func (p *Program) isInTrouble() bool { return p.runs > 0 || p.blocked != "" || p.down[""] > 0 }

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
