package program

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Workload launches an operator as a pod, under a real kubelet. It applies the item when it first runs, pointed at the
// operator's listener.
type Workload struct {
	Item    manifest.Item
	Applier *apply.Applier

	program  *Program
	world    *world.World
	id       object.ID
	template *corev1.Pod
	mounts   []*mount
	applied  bool
	// seen holds the containers that have been followed, and next is the one to follow now.
	seen map[string]bool
	next *container
}

// Open implements Launcher.
func (l *Workload) Open(p *Program) (*proxy.Listener, error) {
	l.program = p
	l.world = p.world
	l.template = &corev1.Pod{}
	l.seen = map[string]bool{}
	l.Item.Object = l.Item.DeepCopy()
	l.Item.SetNamespace(cmp.Or(l.Item.GetNamespace(), "default"))
	l.id, _ = l.world.Mirror.Catalog.Identify(l.Item.Object)
	pod := cmp.Or(object.Part(l.Item.Object, "spec", "template"), l.Item.Object)
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(pod.Object, l.template)
	if err != nil || len(l.template.Spec.Containers) == 0 {
		return nil, l.Item.At.Errorf("%s has no container that can be read: %v", l.id, err)
	}
	l.template.Namespace = l.id.Namespace
	_, certificate := l.world.Cluster.Certificates()
	listener, err := proxy.Listen(l.world.Access.Nodes.Host(), l.world.Client.Config, certificate)
	if err != nil {
		return nil, fmt.Errorf("%w; a workload needs this machine on the kind network, as it is with rootful Docker on Linux", err)
	}
	pointAt(pod, listener.Address())
	l.addMounts()
	return listener, nil
}

// Prepare implements Launcher.
func (l *Workload) Prepare(ctx context.Context) error {
	if !l.applied {
		l.applied = true
		err := l.Applier.Apply(l.world.Context(), []manifest.Item{l.Item}, true)
		if err != nil {
			return apply.AsInput(err)
		}
	}
	return l.awaitContainer(ctx)
}

// Start implements Launcher.
func (l *Workload) Start() (Running, error) { return l.next.follow(), nil }

// Close implements Launcher.
func (*Workload) Close() {}

// pointAt sets the variables by which clients in a pod find the API server. A container's own come before the kubelet's.
func pointAt(pod *object.Object, address string) {
	host, port, _ := net.SplitHostPort(address)
	for _, c := range append(object.Items(pod, "spec", "initContainers"), object.Items(pod, "spec", "containers")...) {
		env := []any{map[string]any{"name": "KUBERNETES_SERVICE_HOST", "value": host}, map[string]any{"name": "KUBERNETES_SERVICE_PORT", "value": port}}
		for _, variable := range object.Items(c, "env") {
			name := object.Text(variable, "name")
			if name != "KUBERNETES_SERVICE_HOST" && name != "KUBERNETES_SERVICE_PORT" {
				env = append(env, variable.Object)
			}
		}
		c.Object["env"] = env
	}
}

// addMounts follows the volumes for the trace. The kubelet writes them, and does so at once when its pod changes.
func (l *Workload) addMounts() {
	for _, spec := range manifest.Mounts(l.template) {
		m := newMount(l.program, spec, "")
		m.write = func(before, _ map[string][]byte) error {
			if before != nil {
				l.world.Go(l.hurryKubelet)
			}
			return nil
		}
		l.mounts = append(l.mounts, m)
	}
}

// hurryKubelet spares the trial the kubelet's period of a minute or more. It asks again, since the kubelet's own copy
// of the object may still be the old one.
func (l *Workload) hurryKubelet(ctx context.Context) error {
	for pause := 100 * time.Millisecond; pause < l.world.Plan.Scale(2*time.Second) && l.world.Sleep(ctx, pause) == nil; pause *= 4 {
		for _, pod := range l.world.Mirror.PodsOf(l.id) {
			_ = l.world.Client.NudgeIn(ctx, object.Pods, pod.GetNamespace(), pod.GetName()) // the period remains
		}
	}
	return nil
}

// awaitContainer returns once there is a run of the first container that has not been followed.
func (l *Workload) awaitContainer(ctx context.Context) error {
	spec := l.template.Spec
	if len(l.seen) == 0 {
		for _, source := range l.required() {
			err := l.program.awaitObject(ctx, source)
			if err != nil {
				return err
			}
		}
	}
	for _, m := range l.mounts {
		m.follow()
	}
	l.next = nil
	var stuck error
	err := l.world.Mirror.Await(ctx, func() bool {
		for _, pod := range l.world.Mirror.PodsOf(l.id) {
			status := statusOf(pod, spec.Containers[0].Name)
			last := status.LastTerminationState.Terminated
			if last != nil && last.ContainerID != "" && !l.seen[last.ContainerID] {
				status.ContainerID = last.ContainerID
			}
			if status.ContainerID != "" && !l.seen[status.ContainerID] {
				l.seen[status.ContainerID] = true
				l.next = &container{workload: l, pod: pod, id: status.ContainerID}
				return true
			}
			waiting := status.State.Waiting
			if waiting != nil && strings.Contains(waiting.Reason, "Image") {
				stuck = input.Errorf("%s cannot start: %s; is its image in cluster.images, with an imagePullPolicy other than Always?", l.id, waiting.Message)
			}
		}
		return stuck != nil
	})
	return cmp.Or(stuck, err)
}

func (l *Workload) required() []manifest.Source {
	spec := l.template.Spec
	needs := []manifest.Source{
		{Object: object.Namespaces.ID("", l.id.Namespace)},
		{Object: object.ServiceAccounts.ID(l.id.Namespace, cmp.Or(spec.ServiceAccountName, "default"))},
	}
	if ptr.Deref(spec.AutomountServiceAccountToken, true) {
		needs = append(needs, manifest.Source{Object: object.ConfigMaps.ID(l.id.Namespace, plan.RootCA)})
	}
	return append(needs, manifest.Required(l.template)...)
}
