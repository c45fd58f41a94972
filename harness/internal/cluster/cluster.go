// Package cluster is what a trial needs from a control plane, and the API-level tools that work on any.
package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync/atomic"
	"syscall"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/host/image"
	"github.com/tardy/tardy/harness/internal/host/pki"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/host/skip"
)

const (
	// SystemNamespace holds the programs' identities and whatever else the harness adds. Its accounts are cluster admins.
	SystemNamespace = "tardy-system"
	// StorageNamespace is where kind's provisioner of volumes runs its pods.
	StorageNamespace = "local-path-storage"
	// PodRule is the webhook configuration by which pods on real nodes become programs. Its name sorts last, so it is called last.
	PodRule = "zz-tardy-pods"
	// NodeName is the name of the embedded cluster's only node.
	NodeName = "tardy"
	// PlaceholderIP is the address of the embedded cluster's node and API server. It is from a range that is never routed.
	PlaceholderIP = "192.0.2.1"
	// ServiceIP is the address at which pods reach the API server.
	ServiceIP = "10.96.0.1"
)

// Cluster is a control plane that serves one trial at a time.
type Cluster interface {
	// Access returns the ways into the cluster that its capabilities give.
	Access() Access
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
	// Revision returns the revision of the latest change. Without capability.CheapRevisions that costs a request.
	Revision() int64
	// Wrote tells it of a program's write, which it may have to undo.
	Wrote(id object.ID, created bool)

	// Stop ends the control plane, or leaves it as it was found.
	Stop() error
}

// Base is the part of a Cluster that is the same for every type of cluster.
type Base struct {
	API *Client
	// CA has signed Serving, which is the proxy's certificate.
	CA, Serving *pki.Pair
	// Fail ends the context that Failure returns.
	Fail context.CancelCauseFunc

	failure context.Context
	kubectl string
}

// NewBase returns a Base that has not failed. The cluster sets API, CA and Serving as it starts.
func NewBase(kubectl string) Base {
	failure, fail := context.WithCancelCause(context.Background())
	return Base{Fail: fail, failure: failure, kubectl: kubectl}
}

// Client implements Cluster.
func (b *Base) Client() *Client { return b.API }

// Certificates implements Cluster.
func (b *Base) Certificates() ([]byte, tls.Certificate) { return b.CA.Cert, b.Serving.TLS() }

// Kubectl implements Cluster.
func (b *Base) Kubectl() string { return b.kubectl }

// Failure implements Cluster.
func (b *Base) Failure() context.Context { return b.failure }

// Access is what only some clusters let the harness do. Each field is nil unless the cluster has what it names.
type Access struct {
	// Controllers comes with capability.ProxiedControllers.
	Controllers Controllers
	// RouteServices comes with capability.RoutesServices. It says how the API server's connections to a Service's
	// address are made. With nil they are refused.
	RouteServices func(dial func(ctx context.Context, address string) (net.Conn, error))
	// ServerThreads comes with capability.ChildProcesses. It returns the API server's threads.
	ServerThreads func() process.Threads
	// Server comes with capability.ChildProcesses too.
	Server Server
	// Keeper is set if the cluster was started on the skipping clock.
	Keeper *skip.Keeper
	// Nodes comes with capability.RealNodes.
	Nodes Nodes
	// Shared is set for a cluster without capability.Exclusive.
	Shared Shared
}

// Controllers starts the controller manager of each trial.
type Controllers interface {
	// ControllerManager returns a controller manager that has started, and waits at a listener of its own.
	ControllerManager(controllers []string) (*ControllerManager, error)
	// Prepare starts the controller manager that the next trial is likely to ask for.
	Prepare(controllers []string) error
}

// Server is an API server that a fault can stop. Meanwhile the harness's own requests wait, and Ping gives ErrStopped.
type Server interface {
	// StopServer sends the signal, and returns once the server has exited.
	StopServer(ctx context.Context, signal syscall.Signal) error
	// RestartServer returns once it is ready again.
	RestartServer(ctx context.Context) error
}

// ErrStopped says that the API server is down because a fault has stopped it.
var ErrStopped = errors.New("a fault has stopped the API server")

// Nodes is a cluster with real nodes that the harness can reach into.
type Nodes interface {
	// Host is this machine's address on the nodes' network.
	Host() string
	// ReachHost says why the nodes cannot reach this machine at that address, or is nil.
	ReachHost() error
	// LoadImage takes the name of a local image, or the path of an archive.
	LoadImage(ctx context.Context, image string) error
	// Provide makes the name stand for an image on every node, whatever tag or digest it has. The image is loaded only once.
	Provide(ctx context.Context, name string, packed image.Image) error
	// Withdraw takes back the names that have been provided, other than those to keep.
	Withdraw(ctx context.Context, keep func(name string) bool) error
	// Signal sends a signal to a container's main process.
	Signal(ctx context.Context, node, containerID string, signal syscall.Signal) error
	// CollectLogs saves the nodes' logs into a folder.
	CollectLogs(dir string) error
}

// Shared is a cluster that has other people's objects.
type Shared interface {
	// Owns reports whether this run created the object.
	Owns(id object.ID) bool
	// Existed notes that there has been an object of that name. Unless the trial created that, the name is somebody
	// else's, and is never removed, even if a program deletes the object and creates it again.
	Existed(id object.ID)
	// HasControllers reports whether anything puts the default objects into its namespaces, and deletes them.
	HasControllers() bool
}

// ControllerManager is a kube-controller-manager for one trial, which must kill the process and close the listener.
type ControllerManager struct {
	Listener *proxy.Listener
	Process  *process.Process
	// OnLine gets the output, from when it is set.
	OnLine atomic.Pointer[func(string)]
	// RootsFile holds the CAs that it publishes. It is read at each start.
	RootsFile string
	// Restart starts another process with the same listener.
	Restart func() (*process.Process, error)
}
