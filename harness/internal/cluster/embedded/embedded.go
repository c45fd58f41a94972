// Package embedded is the default cluster: etcd in this process, and the real servers as its children.
package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/store"
	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/host/pki"
	"github.com/tardy/tardy/harness/internal/host/port"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/host/scratch"
	"github.com/tardy/tardy/harness/internal/host/skip"
)

// patience limits each of the cluster's own waits, before scaling. They take seconds at most, unless something is broken.
const patience = 2 * time.Minute

// Cluster implements cluster.Cluster.
type Cluster struct {
	cluster.Base
	binaries assets.Set
	folder   *scratch.Folder
	port     *port.Port
	patience time.Duration
	// The static tokens of the harness and of the controller manager.
	token, managerToken string

	// keeper is nil on the real clock.
	keeper  *skip.Keeper
	etcd    *etcd
	store   *store.Store
	network *network
	server  atomic.Pointer[apiServer]
	own     *ownRequests
	spare   *spareManager
}

// Access implements cluster.Cluster.
func (c *Cluster) Access() cluster.Access {
	return cluster.Access{
		Controllers:   c,
		Keeper:        c.keeper,
		RouteServices: c.network.route,
		ServerThreads: func() process.Threads { return c.server.Load().process.Threads() },
		Server:        c,
	}
}

// Start starts a control plane and returns when it is ready for its first trial. With skips it is on the skipping clock.
// The time scale multiplies its limits, for a slow machine.
func Start(ctx context.Context, binaries assets.Set, skips bool, timeScale int) (*Cluster, error) {
	c := &Cluster{Base: cluster.NewBase(binaries.Path(assets.Kubectl)), binaries: binaries, token: rand.Text(), managerToken: rand.Text()}
	c.patience = patience * time.Duration(max(1, timeScale))
	c.CA = pki.NewCA("tardy-ca")
	c.Serving = c.CA.Issue("localhost", "127.0.0.1", "kubernetes", "kubernetes.default", "kubernetes.default.svc",
		"kubernetes.default.svc.cluster.local", cluster.ServiceIP, cluster.NodeName, cluster.PlaceholderIP) // the last two are the kubelet's
	err := c.within(ctx, "the control plane did not start", func(ctx context.Context) error { return c.start(ctx, skips) })
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// within runs work with a context that also ends when the control plane dies or patience runs out.
func (c *Cluster) within(ctx context.Context, otherwise string, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, c.patience, fmt.Errorf("%s within %s", otherwise, c.patience))
	defer cancel()
	defer context.AfterFunc(c.Failure(), cancel)()
	err := work(ctx)
	cause := context.Cause(c.Failure())
	if cause != nil {
		return cause
	}
	return err
}

func (c *Cluster) start(ctx context.Context, skips bool) (err error) {
	c.folder, err = scratch.New()
	if err != nil {
		return err
	}
	c.port, err = port.Reserve()
	if err != nil {
		return err
	}
	err = c.writeFiles()
	if err != nil {
		return err
	}
	c.network, err = startNetwork(c.path("network.sock"))
	if err != nil {
		return err
	}
	if skips {
		c.keeper, err = skip.Start(c.folder.Path)
		if err != nil {
			return err
		}
		go func() { c.Fail(c.keeper.Err()) }()
	}
	c.etcd, err = startEtcd(ctx, c.folder.Path, c.keeper, c.Fail)
	if err != nil {
		return err
	}
	config := &rest.Config{Host: "https://" + c.port.Address(), BearerToken: c.token, TLSClientConfig: rest.TLSClientConfig{CAData: c.CA.Cert}}
	c.API, err = cluster.NewClient(config)
	if err != nil {
		return err
	}
	c.own = &ownRequests{next: c.API.HTTP.Transport, turns: semaphore.NewWeighted(allTurns)}
	c.API.HTTP.Transport = c.own
	err = c.startServer(ctx)
	if err != nil {
		return err
	}
	err = c.addDefaults(ctx)
	if err != nil {
		return fmt.Errorf("preparing the control plane: %w", err)
	}
	c.store = &store.Store{Etcd: c.etcd.client, Client: c.API, Fail: c.Fail, Forget: func(ctx context.Context) error {
		c.spare.discard()
		c.server.Load().stop()
		return c.startServer(ctx)
	}}
	return c.store.Begin(ctx)
}

// Reset implements cluster.Cluster.
func (c *Cluster) Reset(ctx context.Context, crds []*object.Object) (resources []object.Resource, err error) {
	err = c.within(ctx, "the control plane was not restored", func(ctx context.Context) error {
		if c.own.stopped.Load() { // the last trial ended during a fault
			err = c.RestartServer(ctx)
			if err != nil {
				return err
			}
		}
		resources, err = c.store.Reset(ctx, crds)
		if err != nil {
			return err
		}
		return c.etcd.compact(ctx)
	})
	return resources, err
}

// Follow implements cluster.Cluster.
func (c *Cluster) Follow(ctx context.Context, apply func(object.Change)) (func(), error) {
	return c.store.Follow(ctx, apply)
}

// Revision implements cluster.Cluster.
func (c *Cluster) Revision() int64 { return c.etcd.revision() }

// Wrote implements cluster.Cluster. A restore undoes every write, whoever made it.
func (c *Cluster) Wrote(object.ID, bool) {}

func (c *Cluster) path(name string) string { return filepath.Join(c.folder.Path, name) }

func (c *Cluster) writeFiles() error {
	frontCA := pki.NewCA("tardy-front-proxy-ca")
	front := frontCA.Issue(frontProxyUser)
	tokens := fmt.Sprintf("%s,tardy,tardy,system:masters\n%s,system:kube-controller-manager,kcm,system:masters\n", c.token, c.managerToken)
	var problems []error
	for name, content := range map[string][]byte{
		"ca.crt": c.CA.Cert, "serving.crt": c.Serving.Cert, "serving.key": c.Serving.Key,
		"front-ca.crt": frontCA.Cert, "front.crt": front.Cert, "front.key": front.Key,
		"accounts.key": pki.NewCA("accounts").Key, "tokens.csv": []byte(tokens),
		"egress.yaml": fmt.Appendf(nil, egressConfiguration, c.path("network.sock")),
	} {
		problems = append(problems, os.WriteFile(c.path(name), content, 0o600))
	}
	return errors.Join(problems...)
}

// Folder holds all of its files.
func (c *Cluster) Folder() string { return c.folder.Path }

// Stop implements cluster.Cluster. It also undoes a start that got only part of the way.
func (c *Cluster) Stop() error {
	c.Fail(errors.New("the control plane was stopped"))
	c.spare.discard()
	c.server.Load().stop()
	c.stopTracer()
	if c.API != nil {
		c.API.HTTP.CloseIdleConnections()
	}
	if c.etcd != nil {
		c.etcd.stop()
	}
	if c.network != nil {
		c.network.stop()
	}
	if c.port != nil {
		c.port.Release()
	}
	if c.folder != nil {
		return c.folder.Remove()
	}
	return nil
}
