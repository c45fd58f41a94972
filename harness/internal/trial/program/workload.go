package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// workload is an operator that runs as a pod, under a real kubelet.
type workload struct {
	*Program
	nodes    cluster.Nodes
	id       object.ID
	template *corev1.Pod
	mounts   []*mount
	// seen holds the containers that have been followed, and next is the one to follow now.
	seen map[string]bool
	next *container
}

// NewWorkload returns an operator that applies the item when it first runs, pointed at the operator's listener.
func NewWorkload(w *world.World, name string, item manifest.Item, applier *apply.Applier, options Options) (p *Program, err error) {
	p = &Program{Name: name, world: w}
	l := &workload{Program: p, template: &corev1.Pod{}, seen: map[string]bool{}}
	l.nodes, _ = w.Cluster.(cluster.Nodes)
	item.Object = item.DeepCopy()
	item.SetNamespace(cmp.Or(item.GetNamespace(), "default"))
	l.id, _ = w.Mirror.Catalog.Identify(item.Object)
	pod := cmp.Or(object.Part(item.Object, "spec", "template"), item.Object)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(pod.Object, l.template); err != nil || len(l.template.Spec.Containers) == 0 {
		return nil, item.At.Errorf("%s has no container that can be read: %v", l.id, err)
	}
	l.template.Namespace = l.id.Namespace
	_, certificate := w.Cluster.Certificates()
	if p.Listener, err = proxy.Listen(l.nodes.Host(), w.Client.Config, certificate); err != nil {
		return nil, fmt.Errorf("%w; a workload needs this machine on the kind network, as it is with rootful Docker on Linux", err)
	}
	if p.output, err = newOutput(w, name, options); err != nil {
		p.Listener.Close()
		return nil, err
	}
	pointAt(pod, p.Listener.Address())
	l.addMounts()
	applyOnce := sync.OnceValue(func() error {
		var refusal *apply.Refusal
		if err := applier.Apply(w.Context(), []manifest.Item{item}, true); !errors.As(err, &refusal) {
			return err
		}
		return refusal.Input()
	})
	p.prepare = func(ctx context.Context) error {
		if err := applyOnce(); err != nil {
			return err
		}
		return l.awaitContainer(ctx)
	}
	p.start = func() (Running, error) { return l.next.follow(), nil }
	return p, nil
}

// pointAt sets the variables by which clients in a pod find the API server. A container's own come before the kubelet's.
func pointAt(pod *object.Object, address string) {
	host, port, _ := net.SplitHostPort(address)
	for _, c := range append(object.Items(pod, "spec", "initContainers"), object.Items(pod, "spec", "containers")...) {
		env := []any{map[string]any{"name": "KUBERNETES_SERVICE_HOST", "value": host}, map[string]any{"name": "KUBERNETES_SERVICE_PORT", "value": port}}
		for _, variable := range object.Items(c, "env") {
			if name := object.Text(variable, "name"); name != "KUBERNETES_SERVICE_HOST" && name != "KUBERNETES_SERVICE_PORT" {
				env = append(env, variable.Object)
			}
		}
		c.Object["env"] = env
	}
}

// addMounts follows the volumes for the trace. The kubelet writes them, and does so at once when its pod changes.
func (l *workload) addMounts() {
	for _, spec := range manifest.Mounts(l.template) {
		m := newMount(l.Program, spec, "")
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
func (l *workload) hurryKubelet(ctx context.Context) error {
	for pause := 100 * time.Millisecond; pause < l.world.Plan.Scale(2*time.Second) && poll.Sleep(ctx, pause) == nil; pause *= 4 {
		for _, pod := range l.world.Mirror.PodsOf(l.id) {
			_ = l.world.Client.NudgeIn(ctx, object.Pods, pod.GetNamespace(), pod.GetName()) // the period remains
		}
	}
	return nil
}

// awaitContainer returns once there is a run of the first container that has not been followed.
func (l *workload) awaitContainer(ctx context.Context) error {
	spec, namespace := l.template.Spec, l.id.Namespace
	needs := []object.ID{object.Namespaces.ID("", namespace), object.ServiceAccounts.ID(namespace, cmp.Or(spec.ServiceAccountName, "default"))}
	if spec.AutomountServiceAccountToken == nil || *spec.AutomountServiceAccountToken {
		needs = append(needs, object.ConfigMaps.ID(namespace, plan.RootCA))
	}
	for _, id := range append(needs, manifest.Required(l.template)...) {
		if len(l.seen) > 0 {
			break
		}
		if err := l.awaitObject(ctx, id); err != nil {
			return err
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
			if last := status.LastTerminationState.Terminated; last != nil && last.ContainerID != "" && !l.seen[last.ContainerID] {
				status.ContainerID = last.ContainerID
			}
			if status.ContainerID != "" && !l.seen[status.ContainerID] {
				l.seen[status.ContainerID], l.next = true, &container{workload: l, pod: pod, id: status.ContainerID}
				return true
			}
			if waiting := status.State.Waiting; waiting != nil && strings.Contains(waiting.Reason, "Image") {
				stuck = input.Errorf("%s cannot start: %s; is its image in cluster.images, with an imagePullPolicy other than Always?", l.id, waiting.Message)
			}
		}
		return stuck != nil
	})
	return cmp.Or(stuck, err)
}
