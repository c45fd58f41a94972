package kubelet

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/container"
)

// kubeletAddress is where the API server calls the node. It is in the pods' network, to which the machine has no route.
var kubeletAddress = netip.AddrPortFrom(container.NodeAddress, 10250)

// serve answers the calls of the kubelet, by the API server and by pods.
func (k *Kubelet) serve() error {
	ctx := k.world.Context()
	listener, err := k.network.Listen(ctx, kubeletAddress)
	if err != nil {
		return fmt.Errorf("listening as the kubelet: %w", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/containerLogs/{namespace}/{pod}/{container}", k.writeLog)
	routes.HandleFunc("/exec/{namespace}/{pod}/{container}", k.serveExec)
	routes.HandleFunc("/attach/{namespace}/{pod}/{container}", k.serveAttach)
	routes.HandleFunc("/portForward/{namespace}/{pod}", k.servePortForward)
	routes.HandleFunc("/metrics/resource", k.writeUsage)
	routes.HandleFunc("/", func(response http.ResponseWriter, _ *http.Request) {
		http.Error(response, "this cluster's kubelet only serves logs, exec, attach, port-forward and /metrics/resource; the rest needs --cluster kind", http.StatusNotImplemented)
	})
	_, certificate := k.world.Cluster.Certificates()
	server := &http.Server{
		ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequestClientCert, MinVersion: tls.VersionTLS12},
		Handler:   k.guard(certificate.Leaf, routes),
		// Close would leave a connection open that has been upgraded to streams.
		ConnContext: func(_ context.Context, connection net.Conn) context.Context {
			context.AfterFunc(ctx, func() { _ = connection.Close() })
			return ctx
		},
	}
	go func() { _ = server.ServeTLS(listener, "", "") }()
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return nil
}

// workerFor returns the worker of the pod that a request names.
func (k *Kubelet) workerFor(request *http.Request) (*worker, error) {
	id := object.Pods.ID(request.PathValue("namespace"), request.PathValue("pod"))
	w := k.workerOf(id)
	if w == nil {
		return nil, fmt.Errorf("nothing runs in %s, since the scenario's images has none of its own", id)
	}
	return w, nil
}

// memberOf returns the container that a request names.
func (k *Kubelet) memberOf(request *http.Request) (*member, error) {
	w, err := k.workerFor(request)
	if err != nil {
		return nil, err
	}
	name := request.PathValue("container")
	i := slices.IndexFunc(w.members, func(m *member) bool { return m.spec.Name == name })
	switch {
	case i < 0: // the API server has found it in the pod
		return nil, errors.New("this cluster runs no ephemeral containers; they need --cluster kind")
	case w.members[i].program == nil:
		return nil, fmt.Errorf("nothing runs in the container %s of %s, since the scenario's images does not map %s", name, w.id, w.members[i].spec.Image)
	}
	return w.members[i], nil
}
