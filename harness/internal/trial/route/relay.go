package route

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// startRelays gives each backend a port on the nodes' network, which then is its Service's endpoint.
func (r *Router) startRelays() error {
	nodes := r.world.Access.Nodes
	for service, b := range r.backends {
		if nodes == nil {
			return errors.New("the API server of this cluster cannot reach this machine")
		}
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.ParseIP(nodes.Host())})
		if err != nil {
			return fmt.Errorf("%w; serving %s needs this machine on the kind network, as it is with rootful Docker on Linux", err, service)
		}
		context.AfterFunc(r.world.Context(), func() { _ = listener.Close() })
		b.relay = int32(netip.MustParseAddrPort(listener.Addr().String()).Port())
		go func() {
			for {
				server, err := listener.AcceptTCP()
				if err != nil {
					r.world.Abort(fmt.Errorf("accepting a connection for %s: %w", service, err)) // which does nothing once the trial is over
					return
				}
				go r.relay(server, service)
			}
		}()
	}
	return nil
}

func (r *Router) relay(server *net.TCPConn, service object.ID) {
	backend, err := r.connect(r.world.Context(), service)
	if err != nil {
		_ = server.SetLinger(0)
		_ = server.Close()
		return
	}
	join(server, backend)
}

// join copies both ways until either side ends, and closes both.
func join(a, b io.ReadWriteCloser) {
	ended := make(chan struct{}, 2)
	for _, way := range [][2]io.ReadWriter{{a, b}, {b, a}} {
		go func() {
			_, _ = io.Copy(way[0], way[1])
			ended <- struct{}{}
		}()
	}
	<-ended
	_ = a.Close()
	_ = b.Close()
}

// forward connects to a port of the workload's pod, whose network this machine has no route to.
func (r *Router) forward(workload object.ID, port string) (net.Conn, error) {
	pods := r.world.Mirror.PodsOf(workload)
	i := slices.IndexFunc(pods, func(pod *object.Object) bool { return object.Text(pod, "status", "phase") == "Running" })
	if i < 0 {
		return nil, errAway
	}
	transport, upgrader, err := spdy.RoundTripperFor(r.world.Client.Config)
	if err != nil {
		return nil, err
	}
	address := r.world.Client.Core.RESTClient().Get().Namespace(workload.Namespace).Resource("pods").Name(pods[i].GetName()).SubResource("portforward").URL()
	tunnel, _, err := spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodGet, address).Dial(portforward.PortForwardProtocolV1Name)
	if err != nil {
		return nil, err
	}
	var stream io.ReadWriteCloser
	for _, kind := range []string{corev1.StreamTypeError, corev1.StreamTypeData} {
		header := http.Header{}
		header.Set(corev1.StreamType, kind)
		header.Set(corev1.PortHeader, port)
		header.Set(corev1.PortForwardRequestIDHeader, "0")
		stream, err = tunnel.CreateStream(header)
		if err != nil {
			return nil, errors.Join(err, tunnel.Close())
		}
	}
	near, far := net.Pipe()
	go func() {
		join(stream, far)
		_ = tunnel.Close()
	}()
	return near, nil
}
