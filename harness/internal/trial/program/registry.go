package program

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// launcher starts a program that is in no pod: a local process or function, or one of the cluster's own.
type launcher interface {
	// prepare returns once the program can start, and start then starts it. Both are called for each run.
	prepare(context.Context) error
	start() (Running, error)
	// renewRoots and breakKubeconfig do the work of the Program's methods of those names.
	renewRoots(fault int) error
	breakKubeconfig(*Breakage) error
	// close is called once, when no run is left.
	close()
}

// Options say where the programs' files, requests and output go.
type Options struct {
	// LogDir is the trial's folder, and Scratch its private one.
	LogDir, Scratch string
	// Handle is the way of every request.
	Handle proxy.Handler
	// OnLine gets every line of output, and IsEcho tells those that only report something which Tardy did.
	OnLine func(program, line string)
	IsEcho func(line string) bool
	// KeepHung has a gate stopped at its timeout and not killed, so that it can be looked at afterwards.
	KeepHung bool
	// Debug names the programs that wait for a debugger at each start, and OnDebug is told when one does.
	Debug   string
	OnDebug func(Process)
}

// Registry is the programs of a trial. One can join at any time.
type Registry struct {
	world   *world.World
	options Options

	mutex    sync.RWMutex
	programs []*Program
	onJoin   []func(*Program)
	changes  world.Broadcast
}

// NewRegistry returns one without programs.
func NewRegistry(w *world.World, options Options) *Registry {
	return &Registry{world: w, options: options}
}

// AddContainer returns a program that runs in pods, behind their listener. The caller starts it in each.
func (r *Registry) AddContainer(name string, role plan.Role, workload object.ID, shared *proxy.Listener) (*Program, error) {
	return r.add(name, role, workload, func(*Program) (launcher, *proxy.Listener, error) { return nil, shared.For(name), nil })
}

// add has a program join, with what open returns for it.
func (r *Registry) add(name string, role plan.Role, workload object.ID, open func(*Program) (launcher, *proxy.Listener, error)) (*Program, error) {
	if r.Get(name) != nil {
		return nil, fmt.Errorf("the trial already has a program named %s", name)
	}
	file, err := createLog(r.world.Trace, r.options.LogDir, name)
	if err != nil {
		return nil, err
	}
	p := &Program{Name: name, Role: role, Workload: workload, registry: r, world: r.world, log: file, places: map[string]*place{}, down: map[string]int{}}
	p.launcher, p.Listener, err = open(p)
	if err != nil {
		return nil, errors.Join(err, p.log.close())
	}
	r.world.Join(name, role, workload)
	r.mutex.Lock()
	r.programs = append(r.programs, p)
	listeners := r.onJoin
	r.mutex.Unlock()
	for _, listen := range listeners {
		listen(p)
	}
	return p, nil
}

// OnJoin has each program that joins from now on shown to listen, before it runs.
func (r *Registry) OnJoin(listen func(*Program)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.onJoin = append(r.onJoin, listen)
}

// Named returns the programs that a scenario means by the name.
func (r *Registry) Named(name string) []*Program {
	return slices.DeleteFunc(r.All(), func(p *Program) bool { return !r.world.Roles().Means(name, p.Name) })
}

// AwaitRunning returns once a program runs that a scenario means by the name.
func (r *Registry) AwaitRunning(ctx context.Context, name string) error {
	return r.changes.Await(ctx, func() bool {
		return slices.ContainsFunc(r.Named(name), func(p *Program) bool {
			p.mutex.Lock()
			defer p.mutex.Unlock()
			return len(p.running) > 0
		})
	})
}

// Get returns the program of that name, or nil.
func (r *Registry) Get(name string) *Program {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	for _, p := range r.programs {
		if p.Name == name {
			return p
		}
	}
	return nil
}

// All returns the programs in the order in which they joined.
func (r *Registry) All() []*Program {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	return slices.Clone(r.programs)
}

// Flush puts into the trace the last lines of each program that is flooding its output.
func (r *Registry) Flush() {
	for _, p := range r.All() {
		for _, at := range p.allPlaces() {
			at.output.flush()
		}
	}
}

// Close must follow the end of every run. It returns once the server is done with the programs' requests.
func (r *Registry) Close() error {
	var problems []error
	for _, p := range slices.Backward(r.All()) {
		for _, hung := range p.hung {
			hung.Kill()
		}
		p.Listener.Close()
		if p.launcher != nil {
			p.launcher.close()
		}
		problems = append(problems, p.log.close())
	}
	return errors.Join(problems...)
}
