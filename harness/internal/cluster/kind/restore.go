package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan"
)

// admissionCache is how long the server remembers LimitRanges and quotas that are gone.
const admissionCache = 30 * time.Second

// What is in these namespaces, or of these kinds, is the running cluster's own unless a trial wrote it.
// So are changes to what was there from the start.
var (
	systemNamespaces = []string{"kube-system", "kube-public", "kube-node-lease", cluster.StorageNamespace}
	systemKinds      = []string{"Node", "CSINode", "CertificateSigningRequest", "FlowSchema", "PriorityLevelConfiguration"}
)

func (c *Cluster) spared(id object.ID, o *object.Object, changed bool) bool {
	_, written := c.written[id]
	return !written && (changed || slices.Contains(systemNamespaces, o.GetNamespace()) || slices.Contains(systemKinds, o.GetKind()))
}

// settled says what the new cluster has still to do by itself. That must be done before the checkpoint.
func (c *Cluster) settled(ctx context.Context) error {
	core := c.API.Core
	nodes, err := c.API.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("nodes")).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, node := range nodes.Items {
		if !object.Is(&node, "Ready") {
			return fmt.Errorf("the node %s is not Ready; does the kind config leave out the network plugin?", node.GetName())
		}
	}
	for _, namespace := range []string{"default", cluster.SystemNamespace} {
		_, accountErr := core.ServiceAccounts(namespace).Get(ctx, "default", metav1.GetOptions{})
		_, caErr := core.ConfigMaps(namespace).Get(ctx, plan.RootCA, metav1.GetOptions{})
		err := errors.Join(accountErr, caErr)
		if err != nil {
			return err
		}
	}
	return nil
}

// Reset implements cluster.Cluster. It fails unless a last look finds nothing left of the trial before.
func (c *Cluster) Reset(ctx context.Context, crds []*object.Object) ([]object.Resource, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.options.Patience, errors.New("the kind cluster was not cleaned in time"))
	defer cancel()
	c.written = c.Take()
	return c.store.Reset(ctx, crds)
}

// Follow implements cluster.Cluster.
func (c *Cluster) Follow(ctx context.Context, apply func(object.Change)) (func(), error) {
	return c.store.Follow(ctx, apply)
}

// Revision implements cluster.Cluster.
func (c *Cluster) Revision() int64 {
	ctx, cancel := context.WithTimeout(c.Failure(), c.options.Patience)
	defer cancel()
	reply, err := c.store.Etcd.Get(ctx, "none", clientv3.WithCountOnly())
	if err != nil {
		c.Fail(fmt.Errorf("the kind cluster's etcd does not answer: %w", err))
		return 0
	}
	return reply.Header.Revision
}
