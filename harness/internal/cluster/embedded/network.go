package embedded

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// With this the API server makes its connections into the cluster, to webhooks and aggregated APIs, through our socket.
// So Services and webhook configurations work as written, and no packet goes to an address that only a cluster has.
const egressConfiguration = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- name: cluster
  connection:
    proxyProtocol: HTTPConnect
    transport:
      uds:
        udsName: %q
`

type dialer = func(ctx context.Context, address string) (net.Conn, error)

// network stands in for the cluster's service network.
type network struct {
	server *http.Server
	dial   atomic.Pointer[dialer]
}

func startNetwork(socket string) (*network, error) {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	n := &network{}
	n.dial.Store(new(dialer))
	n.server = &http.Server{Handler: n, ReadHeaderTimeout: time.Minute}
	go func() { _ = n.server.Serve(listener) }()
	return n, nil
}

func (n *network) route(dial dialer) { n.dial.Store(&dial) }

func (n *network) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	server, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer server.Close()
	var backend net.Conn
	dial := *n.dial.Load()
	if dial != nil {
		backend, _ = dial(r.Context(), r.URL.Host)
	}
	if backend == nil {
		// The API server quotes the status line in the error that programs see.
		_, _ = io.WriteString(server, "HTTP/1.1 502 connection refused\r\nContent-Length: 0\r\n\r\n")
		return
	}
	defer backend.Close()
	_, err = io.WriteString(server, "HTTP/1.1 200 OK\r\n\r\n")
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(backend, server)
		_ = backend.Close()
	}()
	_, _ = io.Copy(server, backend)
}

func (n *network) stop() { _ = n.server.Close() }
