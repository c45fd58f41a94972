package pod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/program"
	"github.com/tardy/tardy/harness/internal/trial/projection"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Why a pod's containers are stopped.
var (
	ErrDeleted = errors.New("its pod was deleted")
	ErrGone    = fmt.Errorf("%w by force", ErrDeleted)
	ErrEnded   = errors.New("its pod has ended")
	ErrOverdue = errors.New("its pod has passed its activeDeadlineSeconds")
)

// What a kubelet stops a container for, as the trace names it.
const (
	StartupProbe  = "Startup probe"
	LivenessProbe = "Liveness probe"
	PostStartHook = "PostStartHook"
)

// Pod is one pod, from when it is scheduled until it is gone.
type Pod struct {
	ID object.ID
	// Initial is the pod as it was first seen.
	Initial *corev1.Pod
	// Through holds the pod and its owners, and Workload the outermost of those among Kubernetes' own resources.
	Through           []object.ID
	Workload, Account object.ID
	// Programs holds those among its containers, by the containers' names.
	Programs map[string]*program.Program
	// Main stands for the pod as a whole: its first regular container that is a program, or else the last other one.
	// It is nil if the pod has no program.
	Main    *program.Program
	Volumes *projection.Set
	// Life ends when the pod is deleted.
	Life context.Context
	// Changes tells of each change to Latest and IsGone.
	Changes world.Broadcast

	observer *Observer
	world    *world.World
	stop     context.CancelCauseFunc
	// ended is closed when its runtime is through with it.
	ended chan struct{}
	// started says, by their names, which programs are seen to run on a real node.
	started sync.Map

	mutex  sync.Mutex
	latest *corev1.Pod
	isGone bool
}

func (o *Observer) newPod(id object.ID, found *object.Object) (p *Pod, err error) {
	first := object.As[corev1.Pod](found)
	p = &Pod{
		ID: id, Initial: first, Through: append([]object.ID{id}, o.world.Mirror.Owners(found)...),
		Account:  accountOf(first),
		observer: o, world: o.world, ended: make(chan struct{}),
	}
	for _, owner := range p.Through {
		if manifest.IsWorkload(owner) {
			p.Workload = owner
		}
	}
	p.Life, p.stop = context.WithCancelCause(o.world.Context())
	p.update(first)
	p.Programs, err = o.programsOf(p)
	for _, c := range slices.Backward(first.Spec.Containers) {
		p.Main = cmp.Or(p.Programs[c.Name], p.Main)
	}
	for _, c := range slices.Backward(first.Spec.InitContainers) {
		p.Main = cmp.Or(p.Main, p.Programs[c.Name])
	}
	owner := projection.Owner{Account: p.Account, Pod: first}
	if p.Main != nil {
		owner.Program = p.Main.Name
		o.callers.add(p)
	}
	p.Volumes = projection.New(p.Life, o.world, owner, func() { o.world.Go(p.hurryKubelet) })
	return p, err
}

func accountOf(pod *corev1.Pod) object.ID {
	return object.ServiceAccounts.ID(pod.Namespace, cmp.Or(pod.Spec.ServiceAccountName, "default"))
}

// update takes the pod's next state, which is nil once it is gone.
func (p *Pod) update(next *corev1.Pod) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.latest = cmp.Or(next, p.latest)
	p.isGone = next == nil
	if p.isGone {
		p.stop(ErrGone)
	} else if next.DeletionTimestamp != nil {
		p.stop(ErrDeleted)
	}
	p.Changes.Announce()
}

// Latest returns the pod as it is now, or as it was last. It must not be changed.
func (p *Pod) Latest() *corev1.Pod {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.latest
}

// IsGone reports whether the API server no longer has it.
func (p *Pod) IsGone() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.isGone
}

// Start records the start of a container, and takes its output. The runtime must call Finish.
func (p *Pod) Start(container string, launch func(onLine func(string)) (program.Running, error)) (*program.Instance, error) {
	return p.Programs[container].StartIn(p.ID.Name, p.Volumes, launch)
}
