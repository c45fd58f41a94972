// Package kind is a real cluster in containers, made through kind's library. One serves many trials.
package kind

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/cluster/store"
	"github.com/tardy/tardy/harness/internal/host/port"
	"github.com/tardy/tardy/harness/internal/host/scratch"
)

// Options say what cluster to make.
type Options struct {
	// Image is the nodes'. It overrides the config's, which overrides DefaultImage.
	Image, DefaultImage string
	// Config is the path of a kind config, or "".
	Config  string
	Kubectl string
	// Patience limits each of the cluster's own waits.
	Patience time.Duration
	// OnKeep, if set, leaves the cluster running, and is told how to reach it.
	OnKeep     func(note string)
	OnProgress func(detail string)
}

// Cluster implements cluster.Cluster and cluster.Nodes.
type Cluster struct {
	cluster.Base
	cluster.Ledger
	options Options
	engine  *engine
	name    string
	folder  *scratch.Folder
	nodes   []nodes.Node
	host    string
	store   *store.Store
	// written is what the last trial wrote.
	written map[object.ID]bool

	loading sync.Mutex
	// given holds the digest of the archive that LoadImage has last loaded for each of its arguments.
	given map[string]string
	// loaded holds the images that Provide has loaded, and provided the one that each name stands for.
	loaded   map[string]bool
	provided map[string]string
}

// Access implements cluster.Cluster.
func (c *Cluster) Access() cluster.Access { return cluster.Access{Nodes: c} }

// Start creates a cluster with a name of its own, and returns when it is ready for its first trial.
func Start(ctx context.Context, options Options) (c *Cluster, err error) {
	c = &Cluster{Base: cluster.NewBase(options.Kubectl), options: options, name: namePrefix + strings.ToLower(rand.Text()[:10])}
	c.given, c.loaded, c.provided = map[string]string{}, map[string]bool{}, map[string]string{}
	c.engine, err = findEngine(ctx, options.OnProgress)
	if err != nil {
		return nil, err
	}
	c.folder, err = scratch.New()
	if err != nil {
		return nil, err
	}
	err = c.start(ctx)
	if err != nil {
		c.options.OnKeep = nil
		return nil, errors.Join(fmt.Errorf("the kind cluster did not start: %w", err), c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) error {
	etcdPort, err := port.Reserve()
	if err != nil {
		return err
	}
	defer etcdPort.Release()
	err = c.create(ctx, etcdPort.Number)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.options.Patience)
	defer cancel()
	c.options.OnProgress("waiting for the nodes and the controllers")
	err = c.connect(ctx, etcdPort.Address())
	if err != nil {
		return err
	}
	err = c.API.AddSystemNamespace(ctx)
	if err != nil {
		return err
	}
	err = poll.Until(ctx, func() error { return c.settled(ctx) })
	if err != nil {
		return err
	}
	err = c.API.AggregateRoles(ctx)
	if err != nil {
		return err
	}
	err = c.API.Barrier(ctx, map[string]bool{"ClusterRole": true})
	if err != nil {
		return err
	}
	c.Take()
	return c.store.Begin(ctx)
}

func (c *Cluster) create(ctx context.Context, etcdPort int) error {
	config, err := configure(c.options, etcdPort)
	if err != nil {
		return err
	}
	// Only a cluster that is noted here is ever deleted.
	existing, err := c.engine.ListNodes(c.name)
	if err != nil || len(existing) > 0 {
		return cmp.Or(err, fmt.Errorf("there already is a cluster named %s", c.name))
	}
	err = os.WriteFile(filepath.Join(c.folder.Path, nameFile), []byte(c.name), 0o600)
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		done <- c.engine.Create(c.name, kindcluster.CreateWithV1Alpha4Config(config), kindcluster.CreateWithKubeconfigPath(kubeconfigIn(c.folder.Path)))
	}()
	// kind takes no context. Deleting its nodes is what makes it give up.
	for stop := ctx.Done(); ; {
		select {
		case err := <-done:
			return cmp.Or(context.Cause(ctx), withOutput(err))
		case <-stop:
			_ = c.engine.Delete(c.name, kubeconfigIn(c.folder.Path))
			again, cancel := context.WithTimeout(context.Background(), time.Second)
			context.AfterFunc(again, cancel)
			stop = again.Done()
		}
	}
}

func (c *Cluster) connect(ctx context.Context, etcdAddress string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfigIn(c.folder.Path))
	if err != nil {
		return err
	}
	c.Observe(config)
	c.API, err = cluster.NewClient(config)
	if err != nil {
		return err
	}
	c.nodes, err = c.engine.ListInternalNodes(c.name)
	if err != nil {
		return err
	}
	first, err := nodeutils.BootstrapControlPlaneNode(c.nodes)
	if err != nil {
		return err
	}
	var hostErr, caErr error
	c.host, hostErr = gateway(ctx, first)
	c.CA, caErr = readPair(ctx, first, "ca")
	etcdCA, err := readPair(ctx, first, "etcd/ca")
	err = errors.Join(hostErr, caErr, err)
	if err != nil {
		return err
	}
	// Pods trust the cluster's own CA, so that signs the proxy's certificate.
	c.Serving = c.CA.Issue("localhost", proxy.Loopback, c.host)
	trust := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{etcdCA.Issue("tardy").TLS()}, MinVersion: tls.VersionTLS12}
	trust.RootCAs.AppendCertsFromPEM(etcdCA.Cert)
	etcd, err := clientv3.New(clientv3.Config{Endpoints: []string{"https://" + etcdAddress}, TLS: trust, Logger: zap.NewNop()})
	if err != nil {
		return err
	}
	c.store = &store.Store{Etcd: etcd, Client: c.API, Fail: c.Fail, Spared: c.spared, Drain: c.drain, Forget: func(ctx context.Context) error {
		return poll.Sleep(ctx, admissionCache)
	}}
	return nil
}

// Stop implements cluster.Cluster.
func (c *Cluster) Stop() error {
	c.Fail(errors.New("the cluster was stopped"))
	if c.store != nil {
		_ = c.store.Etcd.Close()
	}
	if c.options.OnKeep != nil {
		// Nothing answers that webhook any more, so no pod could be created.
		ctx, cancel := context.WithTimeout(context.Background(), c.options.Patience)
		defer cancel()
		err := c.API.Admission.MutatingWebhookConfigurations().Delete(ctx, cluster.PodRule, metav1.DeleteOptions{})
		c.options.OnKeep(fmt.Sprintf("the kind cluster %s is kept, until tardy clean: export KUBECONFIG=%s", c.name, kubeconfigIn(c.folder.Path)))
		return cluster.IgnoreMissing(err)
	}
	c.options.OnProgress("deleting it")
	_, err := Release(c.folder.Path)
	if err != nil {
		return err
	}
	return c.folder.Remove()
}
