// Package pod runs the pods whose images a plan maps, as a kubelet would. Their containers are programs of the trial.
//
// A Node has a worker for each pod, and a worker has a member for each container.
package pod

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/host/skip/wire"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/names"
	"github.com/tardy/tardy/harness/internal/trial/kubelet"
	"github.com/tardy/tardy/harness/internal/trial/program"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Node runs the pods of one trial. It implements kubelet.Runtime.
type Node struct {
	World    *world.World
	Programs *program.Registry
	Images   *images.Store
	// Scratch is the trial's private folder.
	Scratch string
	// HeldAt says whether a fault keeps the pod at a stage.
	HeldAt kubelet.Hold
	// Names knows which parts of a name are made up.
	Names *names.Table
	// Issues reports whether Tardy issues the certificate in a Secret, and which Services the API server expects it of.
	Issues func(secret object.ID) (services []object.ID, isIssued bool)
	// OnWorkload is called when a workload's programs join the trial.
	OnWorkload func(workload object.ID, name string)

	network  *container.Node
	machine  machine
	released chan struct{}
	waits    waits

	// joining is held while programs join.
	joining      sync.Mutex
	programNames *manifest.Names

	mutex   sync.Mutex
	workers map[object.ID]*worker
	// byAddress holds the workers whose pods have a network, and apiPorts the ports at which those reach the server.
	byAddress map[netip.Addr]*worker
	apiPorts  map[uint16]bool
	// lastOfName holds what is closed when the latest pod of a name has ended.
	lastOfName map[object.ID]chan struct{}
	// seen holds the image of every container so far.
	seen map[string]bool
	// described holds the workloads whose uses are in the trace.
	described map[object.ID]bool
}

// Start makes the pods' network, and returns it. No pod starts before Release.
func (n *Node) Start() (*container.Node, error) {
	n.released = make(chan struct{})
	n.programNames = manifest.NewNames(n.World.Plan)
	n.workers = map[object.ID]*worker{}
	n.byAddress = map[netip.Addr]*worker{}
	n.apiPorts = map[uint16]bool{}
	n.described = map[object.ID]bool{}
	n.lastOfName = map[object.ID]chan struct{}{}
	n.seen = map[string]bool{}
	n.machine = machineOf(n.World)
	stage := filepath.Join(n.Scratch, "stage")
	err := os.Mkdir(stage, 0o700)
	if err != nil {
		return nil, fmt.Errorf("making a folder for containers: %w", err)
	}
	n.network, err = container.StartNode(stage, n.World.Access.Keeper.Starter(wire.Program))
	if err != nil {
		return nil, err
	}
	n.World.Mirror.Listen(nil, n.observe)
	n.World.Go(n.bindClaims)
	return n.network, n.serveLogs()
}

// Release lets pods start.
func (n *Node) Release() { close(n.released) }

// Close must follow the end of the trial's world.
func (n *Node) Close() error {
	if n.network != nil {
		n.network.Close()
	}
	return nil
}

// Runs implements kubelet.Runtime.
func (n *Node) Runs(spec *corev1.PodSpec) bool { return images.AnyMapped(n.World.Plan.Images, spec) }

// Update implements kubelet.Runtime.
func (n *Node) Update(id object.ID, pod *corev1.Pod) error {
	current := n.workerOf(id)
	if current != nil && pod != nil && current.pod.UID == pod.UID {
		current.update(pod)
		return nil
	}
	if current != nil {
		current.stop(errGone)
	}
	added, err := n.newWorker(id, pod)
	n.mutex.Lock()
	defer n.mutex.Unlock()
	delete(n.workers, id)
	if added != nil {
		added.earlier = n.lastOfName[id]
		n.lastOfName[id] = added.ended
		n.workers[id] = added
		n.World.Go(added.run)
	}
	return err
}

func (n *Node) workerOf(id object.ID) *worker {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.workers[id]
}

// observe passes each change on to the volumes that may be made of it.
func (n *Node) observe(update object.Update) {
	if !slices.Contains([]string{object.Secrets.Key(), object.ConfigMaps.Key(), object.Pods.Key()}, update.ID.Resource) {
		return
	}
	n.mutex.Lock()
	workers := slices.Collect(maps.Values(n.workers))
	n.mutex.Unlock()
	for _, w := range workers {
		if w.id.Namespace == update.ID.Namespace {
			w.refreshVolumes(update)
		}
	}
}

// Join makes the containers of a workload's pods programs of the trial, unless they are already. It returns them by
// the containers' names.
func (n *Node) Join(workload object.ID, spec *corev1.PodSpec) (map[string]*program.Program, error) {
	name := n.nameOf(workload)
	n.joining.Lock()
	defer n.joining.Unlock()
	programs := map[string]*program.Program{}
	for _, wanted := range manifest.Programs(n.World.Plan, name, spec) {
		programs[wanted.Container] = n.Programs.Get(wanted.Name)
		if programs[wanted.Container] != nil {
			continue
		}
		if wanted.Alias != "" {
			n.World.Join(wanted.Alias, plan.Alias, object.ID{})
		}
		added, err := n.Programs.AddContainer(wanted.Name, wanted.Role, workload)
		if err != nil {
			return nil, err
		}
		programs[wanted.Container] = added
	}
	n.OnWorkload(workload, name)
	return programs, nil
}

var madeUpPart = regexp.MustCompile(`[-.]?\*`)

// nameOf leaves out the part of a name that the server or a program has made up, so that it is the same in every trial.
func (n *Node) nameOf(workload object.ID) string {
	o := n.World.Mirror.Get(workload)
	n.joining.Lock()
	defer n.joining.Unlock()
	// A workload of the manifests has had its name since before it existed, and that is the same in every trial too.
	if n.programNames.Has(workload) {
		return n.programNames.Of(workload)
	}
	if o != nil && o.GetGenerateName() != "" {
		workload.Name = o.GetGenerateName()
	}
	workload = n.Names.ID(workload)
	workload.Name = cmp.Or(strings.Trim(madeUpPart.ReplaceAllString(workload.Name, ""), "-."), "workload")
	return n.programNames.Of(workload)
}

// ProgramOf returns the program that stands for a pod as a whole, or "" if nothing runs in it.
func (n *Node) ProgramOf(pod object.ID) string {
	w := n.workerOf(pod)
	if w == nil {
		return ""
	}
	return w.main.program.Name
}

// SeenImages returns those of all the pods so far, mapped or not.
func (n *Node) SeenImages() []string {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return slices.Sorted(maps.Keys(n.seen))
}
