package program

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Launcher is one way to start a program: as a local process or function, as a pod, or as the cluster's own.
type Launcher interface {
	// Open is called once, when the program joins. It returns the listener through which the program reaches the server.
	Open(*Program) (*proxy.Listener, error)
	// Prepare returns once the program can start, and Start then starts it. Both are called for each run.
	Prepare(context.Context) error
	Start() (Running, error)
	// Close is called once, when no run is left.
	Close()
}

// Registry is the programs of a trial. One can join at any time.
type Registry struct {
	World *world.World
	// LogDir is the trial's folder.
	LogDir string
	// Handle is the way of every request.
	Handle proxy.Handler
	// OnLine gets every line of output, and IsEcho tells those that only report something which Tardy did.
	OnLine func(program, line string)
	IsEcho func(line string) bool

	mutex    sync.RWMutex
	programs []*Program
}

// Add returns a program that has not started. The caller runs it.
func (r *Registry) Add(name string, role plan.Role, launcher Launcher) (*Program, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.find(name) != nil {
		return nil, fmt.Errorf("the trial already has a program named %s", name)
	}
	p := &Program{Name: name, Role: role, world: r.World, launcher: launcher}
	var err error
	p.output, err = newOutput(r, name, role)
	if err != nil {
		return nil, err
	}
	p.Listener, err = launcher.Open(p)
	if err != nil {
		launcher.Close()
		return nil, errors.Join(err, p.output.close())
	}
	p.attach = sync.OnceFunc(func() { p.Listener.Attach(name, r.Handle, r.World.Abort) })
	r.programs = append(r.programs, p)
	r.World.Join(name, role)
	return p, nil
}

// Get returns the program of that name, or nil.
func (r *Registry) Get(name string) *Program {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	return r.find(name)
}

func (r *Registry) find(name string) *Program {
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
		p.output.flush()
	}
}

// Close must follow the end of every run. It returns once the server is done with the programs' requests.
func (r *Registry) Close() error {
	var problems []error
	for _, p := range slices.Backward(r.All()) {
		p.Listener.Close()
		p.launcher.Close()
		problems = append(problems, p.output.close())
	}
	return errors.Join(problems...)
}
