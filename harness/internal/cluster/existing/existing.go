// Package existing runs trials on a cluster that someone else made, and removes from it only what they created.
package existing

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubectl has this provider built in
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/host/pki"
)

// Options say which cluster is meant.
type Options struct {
	// Context names one in the user's kubeconfig. The current one is never taken for granted.
	Context string
	Kubectl string
	// Patience limits each of the cluster's own waits.
	Patience time.Duration
}

// Cluster implements cluster.Cluster and cluster.Shared.
type Cluster struct {
	cluster.Base
	cluster.Ledger
	options     Options
	controllers bool
	// own is what the run needs for as long as it lasts.
	own map[object.ID]bool
	// order is the trial's, while one is followed.
	order atomic.Pointer[order]
}

// Access implements cluster.Cluster.
func (c *Cluster) Access() cluster.Access { return cluster.Access{Shared: c} }

// Config returns the access that a context of the user's kubeconfig gives.
func Config(name string) (*rest.Config, error) {
	all, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	if err != nil {
		return nil, input.Errorf("--context: %v", err)
	}
	names := slices.Sorted(maps.Keys(all.Contexts))
	if name == "" {
		return nil, input.Errorf("an existing cluster needs --context NAME; Tardy never takes the current one%s", input.Suggest("", names))
	} else if all.Contexts[name] == nil {
		return nil, input.Errorf("--context: your kubeconfig has no context %q%s", name, input.Suggest(name, names))
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*all, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, input.Errorf("--context %s: %v", name, err)
	}
	server, err := url.Parse(config.Host)
	if err == nil && strings.Trim(server.Path, "/") != "" {
		return nil, input.Errorf("--context %s: its server is behind a gateway, at %s; use a context for the API server itself", name, server.Path)
	}
	return config, nil
}

// Connect makes the cluster ready for trials.
func Connect(ctx context.Context, options Options) (*Cluster, error) {
	config, err := Config(options.Context)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Base: cluster.NewBase(options.Kubectl), options: options}
	c.CA = pki.NewCA("tardy-ca")
	c.Serving = c.CA.Issue("localhost", proxy.Loopback)
	c.Observe(config)
	c.API, err = cluster.NewClient(config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, options.Patience)
	defer cancel()
	_, err = c.API.Core.ServiceAccounts("default").Get(ctx, "default", metav1.GetOptions{})
	c.controllers = err == nil
	err = cluster.IgnoreMissing(err)
	if err == nil {
		err = c.API.AddSystemNamespace(ctx)
	}
	if apierrors.IsAlreadyExists(err) {
		err = fmt.Errorf("%w. Another run is using this cluster, or one was killed; if so, kubectl delete namespace,clusterrolebinding %s", err, cluster.SystemNamespace)
	}
	if err == nil {
		err = c.API.Barrier(ctx, map[string]bool{"ClusterRoleBinding": true})
	}
	c.own = c.Take()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot use the cluster of the context %s: %w", options.Context, err), c.Stop())
	}
	return c, nil
}

// HasControllers implements cluster.Shared.
func (c *Cluster) HasControllers() bool { return c.controllers }

// Reset implements cluster.Cluster. The trial applies the CRDs itself, once it has seen that they are nobody else's.
func (c *Cluster) Reset(ctx context.Context, _ []*object.Object) ([]object.Resource, error) {
	err := c.remove(c.Take())
	if err != nil {
		return nil, err
	}
	resources, _, err := c.API.Resources(ctx)
	return resources, err
}

// Stop implements cluster.Cluster.
func (c *Cluster) Stop() error {
	c.Fail(errors.New("the run is over"))
	trialErr := c.remove(c.Take())
	ownErr := c.remove(c.own)
	return errors.Join(trialErr, ownErr)
}
