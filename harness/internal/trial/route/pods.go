package route

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// podNetwork leads Services to the pods that run.
type podNetwork struct {
	*Router
	// node is nil on real nodes, whose network Tardy only looks into.
	node *container.Node
	// programOf returns the program that stands for a pod.
	programOf func(pod object.ID) string
	// declared holds the Services that select a workload of the manifests in which something runs.
	declared map[object.ID]bool
	turn     atomic.Uint32
	// noted holds the notes and the uses that are in the trace.
	noted   sync.Map
	callers callers

	listening sync.Mutex
	// listeners holds one for each port of a Service that leads somewhere.
	listeners map[object.ID]map[netip.AddrPort]*servicePort
}

// AddPods connects the pods' network to the Services and to DNS. It must be called before anything else.
func (r *Router) AddPods(node *container.Node, manifests manifest.Set, programOf func(pod object.ID) string) error {
	r.pods = &podNetwork{
		Router: r, node: node, programOf: programOf, callers: callers{pods: map[netip.Addr]string{}},
		declared: manifest.BackedServices(r.world.Plan, manifests, r.world.Mirror.Catalog), listeners: map[object.ID]map[netip.AddrPort]*servicePort{},
	}
	if node == nil {
		return nil
	}
	r.world.Trace.Listen(r.pods.callers.observeEvent)
	r.world.Mirror.Listen(nil, r.pods.observe)
	return r.pods.serveNames()
}

// addressOf returns the pod's address, and whether that is in the pods' network, as it is if something runs in the pod.
func addressOf(pod *corev1.Pod) (netip.Addr, bool) {
	address, _ := netip.ParseAddr(pod.Status.PodIP) // it may have none yet
	return address, container.PodRange.Contains(address)
}

// endpoints returns the Service, and the pods that it leads to now. As for kube-proxy, those are the ones that still
// serve while they terminate, if there is no other.
func (n *podNetwork) endpoints(id object.ID) (*corev1.Service, []*corev1.Pod) {
	service, ready, terminating := n.serving(id)
	if len(ready) == 0 {
		return service, terminating
	}
	return service, ready
}

func (n *podNetwork) serving(id object.ID) (service *corev1.Service, ready, terminating []*corev1.Pod) {
	stored := n.world.Mirror.Get(id)
	service = object.As[corev1.Service](stored)
	for _, o := range n.world.Mirror.List(object.Pods.ID(id.Namespace, "")) {
		if stored == nil || !manifest.Selects(stored, o.GetLabels()) || !object.Is(o, "Ready") && !service.Spec.PublishNotReadyAddresses {
			continue
		}
		pod := object.As[corev1.Pod](o)
		_, runs := addressOf(pod)
		switch {
		case !runs && (n.node != nil || pod.Status.PodIP == ""):
		case pod.DeletionTimestamp == nil || service.Spec.PublishNotReadyAddresses:
			ready = append(ready, pod)
		default:
			terminating = append(terminating, pod)
		}
	}
	return service, ready, terminating
}

// targetOf returns the pod's port behind one of the Service's, or 0.
func targetOf(service *corev1.Service, number uint16, pod *corev1.Pod) uint16 {
	for _, port := range service.Spec.Ports {
		if port.Port == int32(number) && port.Protocol == corev1.ProtocolTCP {
			return manifest.PortOf(port.TargetPort, slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers)...)
		}
	}
	return 0
}

// unansweredError is the failure to connect to a pod that is Ready.
type unansweredError struct {
	error
	service, pod object.ID
}

// dial takes the Ready pods in turn.
func (n *podNetwork) dial(ctx context.Context, id object.ID, number uint16) (net.Conn, error) {
	service, pods := n.endpoints(id)
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return targetOf(service, number, pod) == 0 })
	if len(pods) == 0 {
		return nil, errAway
	}
	pod := pods[int(n.turn.Add(1))%len(pods)]
	if n.node == nil {
		return n.tunnel(pod.Namespace, pod.Name, fmt.Sprint(targetOf(service, number, pod)))
	}
	address, _ := addressOf(pod)
	dialed, err := n.node.Dial(ctx, netip.AddrPortFrom(address, targetOf(service, number, pod)))
	if errors.Is(err, syscall.ECONNREFUSED) && pod.DeletionTimestamp != nil {
		return nil, errAway // it has stopped listening, as it should
	}
	if errors.Is(err, syscall.ECONNREFUSED) && !service.Spec.PublishNotReadyAddresses {
		return nil, &unansweredError{error: err, service: id, pod: object.Pods.ID(pod.Namespace, pod.Name)}
	}
	return dialed, err
}

func (r *Router) noteUnanswered(err error) {
	failed, isOne := errors.AsType[*unansweredError](err)
	if isOne {
		r.world.Record(trace.Event{Type: trace.Unanswered, Program: r.pods.programOf(failed.pod), Pod: failed.pod.Name, Object: failed.service})
	}
}

// refusedCall matches the API server's error for a webhook whose pod does not listen.
var refusedCall = regexp.MustCompile(`"https://([^.]+)\.([^.]+)\.svc\b[^"]*": dial tcp ([\d.]+):\d+: connect: connection refused`)

// NoteRefusal takes an error of the API server's. On real nodes only that tells of a Ready pod which has refused a connection.
func (r *Router) NoteRefusal(message string) {
	if r.pods == nil || r.pods.node != nil {
		return
	}
	match := refusedCall.FindStringSubmatch(message)
	if match == nil {
		return
	}
	id := object.Services.ID(match[2], match[1])
	service, ready, _ := r.pods.serving(id)
	for _, pod := range ready {
		if pod.Status.PodIP == match[3] && !service.Spec.PublishNotReadyAddresses {
			r.noteUnanswered(&unansweredError{service: id, pod: object.Pods.ID(pod.Namespace, pod.Name)})
		}
	}
}
