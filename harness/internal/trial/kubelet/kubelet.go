// Package kubelet stands in for the scheduler and the kubelet of the embedded cluster, and is the runtime of its pods.
// It runs the containers whose images a plan maps, and takes the others through their states with nothing in them.
//
// A Kubelet has a worker for each pod, and a worker has a member for each container.
package kubelet

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/host/skip/wire"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/trial/pod"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Kubelet looks after the pods of one trial.
type Kubelet struct {
	pod.Holds
	pod.Waits
	// Forgives has a container that cannot run say so in its pod's status. Otherwise that is a mistake in the scenario,
	// and ends the trial. It must be set before Start.
	Forgives bool

	world   *world.World
	pods    *pod.Observer
	images  *images.Store
	scratch string
	// network is nil unless the plan maps an image.
	network  *container.Node
	machine  machine
	released chan struct{}
	// revisited is signalled when the scheduler has to look at the pods again.
	revisited chan struct{}
	// refused holds the version of each pod whose change the server has refused.
	refused sync.Map
	// hasLostPod says that a pod was deleted while it was in service, and slowPods in force.
	hasLostPod atomic.Bool

	mutex   sync.Mutex
	workers map[*pod.Pod]*worker
	// byAddress holds the workers whose pods have a network, and apiPorts the ports at which those reach the server.
	byAddress map[netip.Addr]*worker
	apiPorts  map[uint16]bool
}

// New returns a kubelet that has not started, and that must be closed even after an error. Scratch is the trial's private folder.
func New(w *world.World, pods *pod.Observer, store *images.Store, scratch string) (k *Kubelet, err error) {
	k = &Kubelet{
		world: w, pods: pods, images: store, scratch: scratch, released: make(chan struct{}), revisited: make(chan struct{}, 1),
		workers: map[*pod.Pod]*worker{}, byAddress: map[netip.Addr]*worker{}, apiPorts: map[uint16]bool{},
	}
	if !w.Plan.RunsPods() {
		return k, nil
	}
	process.RemoveAtExit(scratch)
	k.machine = machineOf(w)
	stage := filepath.Join(scratch, "stage")
	err = os.Mkdir(stage, 0o700)
	if err != nil {
		return k, fmt.Errorf("making a folder for containers: %w", err)
	}
	k.network, err = container.StartNode(stage, w.Access.Keeper.Starter(wire.Program))
	if err != nil {
		return k, err
	}
	w.Go(k.bindClaims)
	return k, k.serve()
}

// Network returns the pods' network, or nil if nothing runs in any pod.
func (k *Kubelet) Network() *container.Node { return k.network }

// Start schedules and runs pods until the trial ends. Those with programs wait for Release.
func (k *Kubelet) Start() {
	k.world.Mirror.Listen(nil, k.noteDeletion)
	k.pods.Follow(k)
	changes := k.world.Changes(object.Pods)
	k.world.Go(func(ctx context.Context) error { return k.schedule(ctx, changes) })
}

// Release implements pod.Runtime.
func (k *Kubelet) Release() { close(k.released) }

// Lag implements pod.Runtime.
func (*Kubelet) Lag() time.Duration { return 0 }

// Close must follow the end of the trial's world.
func (k *Kubelet) Close() {
	if k.network != nil {
		k.network.Close()
	}
}

// Run implements pod.Runtime.
func (k *Kubelet) Run(ctx context.Context, p *pod.Pod) error {
	w := newWorker(k, p)
	k.mutex.Lock()
	k.workers[p] = w
	k.mutex.Unlock()
	return w.run(ctx)
}

// Runs implements pod.Runtime.
func (k *Kubelet) Runs(o *object.Object) bool {
	return images.AnyRuns(k.world.Plan, &object.As[corev1.Pod](o).Spec)
}

// workerOf returns nil unless something runs in the pod.
func (k *Kubelet) workerOf(id object.ID) *worker {
	p := k.pods.Get(id)
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if p == nil || p.Main == nil {
		return nil
	}
	return k.workers[p]
}
