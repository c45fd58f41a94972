package program

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/object"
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
	// KeepHung has a gate stopped at its timeout and not killed, so that it can be looked at afterwards.
	KeepHung bool
	// Debug names the programs that wait for a debugger at each start, and OnDebug is told when one does.
	Debug   string
	OnDebug func(Process)

	mutex    sync.RWMutex
	programs []*Program
	onJoin   []func(*Program)
	changes  changes
	// pods holds the name of a pod by the local address of each connection that is relayed for it.
	pods sync.Map
}

// Add returns a program that has not started. The caller runs it.
func (r *Registry) Add(name string, role plan.Role, launcher Launcher) (*Program, error) {
	p, err := r.newProgram(name, role)
	if err != nil {
		return nil, err
	}
	p.launcher = launcher
	p.output = newOutput(p, "")
	p.outputs[""] = p.output
	p.Listener, err = launcher.Open(p)
	if err != nil {
		launcher.Close()
		return nil, errors.Join(err, p.log.close())
	}
	r.join(p, object.ID{})
	return p, nil
}

// AddContainer returns a program that runs in the pods of a workload. The caller starts it in each.
func (r *Registry) AddContainer(name string, role plan.Role, workload object.ID) (*Program, error) {
	p, err := r.newProgram(name, role)
	if err != nil {
		return nil, err
	}
	_, certificate := r.World.Cluster.Certificates()
	p.Listener, err = proxy.Listen(proxy.Loopback, r.World.Client.Config, certificate)
	if err != nil {
		return nil, errors.Join(err, p.log.close())
	}
	r.join(p, workload)
	return p, nil
}

func (r *Registry) newProgram(name string, role plan.Role) (*Program, error) {
	if r.Get(name) != nil {
		return nil, fmt.Errorf("the trial already has a program named %s", name)
	}
	file, err := createLog(r.World.Trace, r.LogDir, name)
	if err != nil {
		return nil, err
	}
	p := &Program{Name: name, Role: role, registry: r, world: r.World, log: file, outputs: map[string]*output{}}
	p.attach = sync.OnceFunc(func() { p.Listener.Attach(name, r.Handle, r.World.Abort) })
	return p, nil
}

func (r *Registry) join(p *Program, workload object.ID) {
	r.World.Join(p.Name, p.Role, workload)
	r.mutex.Lock()
	r.programs = append(r.programs, p)
	listeners := r.onJoin
	r.mutex.Unlock()
	for _, listen := range listeners {
		listen(p)
	}
}

// OnJoin has each program that joins from now on shown to listen, before it runs.
func (r *Registry) OnJoin(listen func(*Program)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.onJoin = append(r.onJoin, listen)
}

// Named returns the programs that a scenario means by the name.
func (r *Registry) Named(name string) []*Program {
	return slices.DeleteFunc(r.All(), func(p *Program) bool { return !r.World.Roles().Means(name, p.Name) })
}

// AwaitRunning returns once a program runs that a scenario means by the name.
func (r *Registry) AwaitRunning(ctx context.Context, name string) error {
	return r.changes.await(ctx, func() bool {
		return slices.ContainsFunc(r.Named(name), func(p *Program) bool {
			p.mutex.Lock()
			defer p.mutex.Unlock()
			return len(p.running) > 0
		})
	})
}

// Connect opens a connection to the program's listener for one of its pods.
func (p *Program) Connect(ctx context.Context, pod string) (net.Conn, error) {
	connection, err := new(net.Dialer).DialContext(ctx, "tcp4", p.Listener.Address())
	if err != nil {
		return nil, fmt.Errorf("connecting to the proxy of %s: %w", p.Name, err)
	}
	p.world.Access.Keeper.Follow(connection)
	p.registry.pods.Store(p.Name+" "+connection.LocalAddr().String(), pod)
	return connection, nil
}

// PodOf returns the name of the pod that has sent the request, or "".
func (r *Registry) PodOf(request *proxy.Request) string {
	found, _ := r.pods.Load(request.Program + " " + request.HTTP.RemoteAddr)
	pod, _ := found.(string)
	return pod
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
		p.mutex.Lock()
		outputs := slices.Collect(maps.Values(p.outputs))
		p.mutex.Unlock()
		for _, out := range outputs {
			out.flush()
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
			p.launcher.Close()
		}
		problems = append(problems, p.log.close())
	}
	return errors.Join(problems...)
}
