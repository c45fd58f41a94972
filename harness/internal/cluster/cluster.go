// Package cluster is what a trial needs from a control plane, and the API-level tools that work on any.
package cluster

import (
	"context"
	"crypto/tls"
	"net"
	"sync/atomic"
	"syscall"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/host/process"
)

const (
	// SystemNamespace holds the programs' identities and whatever else the harness adds. Its accounts are cluster admins.
	SystemNamespace = "tardy-system"
	// NodeName is the one node.
	NodeName = "tardy"
	// PlaceholderIP stands where Kubernetes wants a pod's or a node's address. It is from a range that is never routed.
	PlaceholderIP = "192.0.2.1"
)

// Cluster is a control plane that serves one trial at a time. Each is also one of Managed, Nodes and Shared.
type Cluster interface {
	// Client has the harness's own access, which does not pass through the proxy.
	Client() *Client
	// Certificates returns a CA in PEM, and the certificate for the proxy that it signed.
	Certificates() (ca []byte, proxy tls.Certificate)
	// Kubectl is the path of the kubectl for programs.
	Kubectl() string
	// Failure returns a context that ends, with the cause, when the control plane dies.
	Failure() context.Context

	// Reset removes every trace of the last trial, and leaves the CRDs installed and served.
	// It returns the resources that the server then has.
	Reset(ctx context.Context, crds []*object.Object) ([]object.Resource, error)
	// Follow passes every object to apply, and then each change in its true order until stop is called.
	Follow(ctx context.Context, apply func(object.Change)) (stop func(), err error)
	// Revision returns the revision of the latest change. Only a Managed cluster knows it without asking.
	Revision() int64
	// Wrote tells it of a program's write, which it may have to undo.
	Wrote(id object.ID, created bool)

	// Stop ends the control plane, or leaves it as it was found.
	Stop() error
}

// Managed is a cluster whose controller manager and service network are the harness's.
type Managed interface {
	// RouteServices says how the API server's connections to a Service's address are made. With nil they are refused.
	RouteServices(dial func(ctx context.Context, address string) (net.Conn, error))
	// ControllerManager returns a controller manager that has started, and waits at a listener of its own.
	ControllerManager(controllers []string) (*ControllerManager, error)
	// Prepare starts the controller manager that the next trial is likely to ask for.
	Prepare(controllers []string) error
}

// Nodes is a cluster with real nodes that the harness can reach into.
type Nodes interface {
	// Host is this machine's address on the nodes' network.
	Host() string
	// LoadImage takes the name of a local image, or the path of an archive.
	LoadImage(ctx context.Context, image string) error
	// Signal sends a signal to a container's main process.
	Signal(ctx context.Context, node, containerID string, signal syscall.Signal) error
	// CollectLogs saves the nodes' logs into a folder.
	CollectLogs(dir string) error
}

// Shared is a cluster that has other people's objects.
type Shared interface {
	// Owns reports whether this run created the object.
	Owns(id object.ID) bool
	// HasControllers reports whether anything furnishes and deletes its namespaces.
	HasControllers() bool
}

// ControllerManager is a kube-controller-manager for one trial, which must kill the process and close the listener.
type ControllerManager struct {
	Listener *proxy.Listener
	Process  *process.Process
	// OnLine gets the output, from when it is set.
	OnLine atomic.Pointer[func(string)]
	// Restart starts another process with the same listener.
	Restart func() (*process.Process, error)
}
