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
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/trial/world"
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
		b.relay = int32(netip.MustParseAddrPort(listener.Addr().String()).Port())
		StartRelay(r.world, listener, "a connection for "+service.String(), func(netip.Addr) (net.Conn, error) {
			return r.connect(r.world.Context(), service, 0)
		})
	}
	return nil
}

// StartRelay runs Relay until the trial ends, and then closes the listener. If the listener fails before that, the trial
// is aborted with an error that says what was being accepted.
func StartRelay(w *world.World, listener net.Listener, what string, connect func(from netip.Addr) (net.Conn, error)) {
	context.AfterFunc(w.Context(), func() { _ = listener.Close() })
	go func() {
		err := Relay(listener, connect)
		w.Abort(fmt.Errorf("accepting %s: %w", what, err)) // which does nothing once the trial is over
	}()
}

// Relay joins each TCP connection to the one that connect makes for its sender, or else resets it. It returns why the
// listener has failed.
func Relay(listener net.Listener, connect func(from netip.Addr) (net.Conn, error)) error {
	for {
		accepted, err := listener.Accept()
		if err != nil {
			return err
		}
		go func() {
			backend, err := connect(netip.MustParseAddrPort(accepted.RemoteAddr().String()).Addr())
			if err == nil {
				Join(accepted, backend)
				return
			}
			_ = accepted.(*net.TCPConn).SetLinger(0)
			_ = accepted.Close()
		}()
	}
}

// Join copies both ways until the backend ends or the client fails, and closes both. A client that has only finished
// sending still gets its reply, where the backend can be told of that.
func Join(client, backend io.ReadWriteCloser) {
	defer client.Close()
	defer backend.Close()
	go func() {
		_, err := io.Copy(backend, client)
		half, canHalfClose := backend.(interface{ CloseWrite() error })
		if err != nil || !canHalfClose || half.CloseWrite() != nil {
			_ = backend.Close()
		}
		_, _ = io.Copy(io.Discard, client) // a stream that nobody reads blocks the others of its connection
	}()
	_, _ = io.Copy(client, backend)
}

// forward connects to a port of the workload's pod, whose network this machine has no route to.
func (r *Router) forward(workload object.ID, port string) (net.Conn, error) {
	pods := r.world.Mirror.PodsOf(workload)
	i := slices.IndexFunc(pods, func(pod *object.Object) bool { return object.Text(pod, "status", "phase") == "Running" })
	if i < 0 {
		return nil, errAway
	}
	return r.tunnel(workload.Namespace, pods[i].GetName(), port)
}

// tunnelPace is the least time between two looks at a pod, each of which is a tunnel through the API server and the kubelet.
const tunnelPace = 250 * time.Millisecond

func (r *Router) tunnel(namespace, pod, port string) (net.Conn, error) {
	transport, upgrader, err := spdy.RoundTripperFor(r.world.Client.Config)
	if err != nil {
		return nil, err
	}
	address := r.world.Client.Core.RESTClient().Get().Namespace(namespace).Resource("pods").Name(pod).SubResource("portforward").URL()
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
		Join(stream, far)
		_ = tunnel.Close()
	}()
	return near, nil
}
