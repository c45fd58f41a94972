package pod

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// RealNodes is the Runtime of a cluster with real kubelets. Those do the work. It has each pod changed as that is created,
// lets it be scheduled and turn Ready, and reads from the API and the logs what it waits for and when its containers run.
type RealNodes struct {
	Holds
	Waits
	// Forgives leaves a container that cannot run to say so in its pod's status. Otherwise that is a mistake in the
	// scenario, and ends the trial. It must be set before Start.
	Forgives bool

	world    *world.World
	pods     *Observer
	images   *images.Store
	released chan struct{}
	backOffs Waits
	// provided holds the names of the mapped images that the nodes have.
	provided sync.Map
}

// NewRealNodes returns a runtime that has not started.
func NewRealNodes(w *world.World, pods *Observer, store *images.Store) *RealNodes {
	return &RealNodes{world: w, pods: pods, images: store, released: make(chan struct{})}
}

// Start follows the pods until the trial ends. If they are to be programs, those from now on wait for Release.
func (n *RealNodes) Start(ctx context.Context) error {
	n.pods.Follow(n)
	if !n.world.Plan.RunsPods() {
		return nil
	}
	n.world.Mirror.Listen(nil, n.noteMissingAccount)
	return n.startAdmission(ctx)
}

// Release implements Runtime.
func (n *RealNodes) Release() { close(n.released) }

// Revisit implements Runtime.
func (n *RealNodes) Revisit() {
	for _, p := range n.pods.withPrograms() {
		p.Changes.Announce()
	}
}

// Runs implements Runtime.
func (n *RealNodes) Runs(pod *object.Object) bool {
	return isAdmitted(n.world, &object.As[corev1.Pod](pod).Spec)
}

// Run implements Runtime.
func (n *RealNodes) Run(ctx context.Context, p *Pod) error {
	var group sync.WaitGroup
	defer group.Wait()
	start := func(work func() error) {
		group.Go(func() {
			err := work()
			if err != nil && (p.Life.Err() == nil || input.IsError(err)) { // a pod that is deleted ends whatever waited for it
				n.world.Abort(err)
			}
		})
	}
	if p.Main != nil {
		select {
		case <-n.released:
		case <-ctx.Done():
			return nil
		}
		start(func() error { return n.keepGates(p) })
		start(func() error { return n.followStart(p) })
		for _, spec := range manifest.UsedVolumes(p.Initial) {
			start(func() error { return p.Mount(p.Life, p.VolumeOf(spec), func(string) {}) })
		}
	}
	if p.Initial.Status.Phase == corev1.PodPending {
		start(func() error {
			defer p.Changes.Announce() // from then on it waits for the kubelet
			return p.AwaitSources(p.Life, manifest.Required(p.Initial), func(string) {})
		})
	}
	for _, c := range slices.Concat(p.Initial.Spec.InitContainers, p.Initial.Spec.Containers) {
		if p.Programs[c.Name] != nil {
			start(func() error { return n.followRuns(ctx, p, c) })
		}
	}
	return nil
}

// toReact is how long a real kubelet may take to restart a container that has no back-off, or to write a volume when it is hurried.
const toReact = 2 * time.Second

// Lag implements Runtime. A back-off is not scaled, since it is no longer on a slow machine.
func (n *RealNodes) Lag() time.Duration {
	if len(n.pods.withPrograms()) == 0 {
		return 0
	}
	return n.world.Plan.Scale(toReact) + n.backOffs.Unavoidable()
}

// noteMissingAccount makes a need of the account without which the server refuses a workload's pods. The controllers that
// run into that are not behind the proxy.
func (n *RealNodes) noteMissingAccount(update object.Update) {
	if update.Old != nil || update.New == nil || !manifest.IsWorkload(update.ID) {
		return
	}
	for _, w := range manifest.Workloads(slices.Values([]manifest.Item{{Object: update.New}}), n.world.Mirror.Catalog) {
		account := accountOf(w.Pod)
		isMet := func() bool { return n.world.Mirror.Get(account) != nil || n.world.Mirror.Get(w.ID) == nil }
		if isMet() {
			continue
		}
		n.world.Go(func(ctx context.Context) error {
			select {
			case <-n.released:
			case <-ctx.Done():
			}
			defer n.world.Needs.Add(world.Need{
				Program: world.Kubelet, Object: account, Through: []object.ID{w.ID}, Effect: fmt.Sprintf("%s cannot start without %s", w.ID, account),
			})()
			return n.world.Mirror.Await(ctx, isMet)
		})
	}
}

// hurryKubelet spares the trial a real kubelet's period of a minute or more: it writes the volumes at once when their pod
// changes. It asks again, since the kubelet's own copy of the object may still be the old one.
func (p *Pod) hurryKubelet(ctx context.Context) error {
	for pause := 100 * time.Millisecond; pause < p.world.Plan.Scale(2*time.Second) && p.world.Sleep(p.Life, pause) == nil; pause *= 4 {
		_ = p.world.Client.NudgeIn(ctx, object.Pods, p.ID.Namespace, p.ID.Name) // the period remains
	}
	return nil
}
