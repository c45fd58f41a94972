package embedded

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strconv"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

const frontProxyUser = "front-proxy-client"

// serverEnvironment has none of the user's proxy settings. It trades memory for less time spent collecting garbage.
var serverEnvironment = []string{"GOGC=400", "GOMEMLIMIT=1GiB"}

type apiServer struct {
	process *process.Process
	stopped atomic.Bool
}

func (c *Cluster) startServer(ctx context.Context) error {
	environment := serverEnvironment
	if c.keeper != nil {
		// The tracer looks at each thread before each jump, and a machine has as many of these servers as cores.
		environment = append([]string{"GOMAXPROCS=2"}, environment...)
	}
	started, err := process.Start(process.Spec{Path: c.binaries.Path(assets.APIServer), Env: environment, Starter: c.keeper.Starter(wire.Server), Args: []string{
		"--etcd-servers=" + c.etcd.url,
		// In JSON the trial can read every object straight from etcd's own stream of changes.
		"--storage-media-type=application/json",
		"--bind-address=127.0.0.1", "--secure-port=" + strconv.Itoa(c.port.Number),
		"--advertise-address=" + cluster.PlaceholderIP, "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.96.0.0/16", "--egress-selector-config-file=" + c.path("egress.yaml"),
		"--cert-dir=" + c.folder.Path, "--tls-cert-file=" + c.path("serving.crt"), "--tls-private-key-file=" + c.path("serving.key"),
		"--client-ca-file=" + c.path("ca.crt"), "--token-auth-file=" + c.path("tokens.csv"), "--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.path("accounts.key"), "--service-account-signing-key-file=" + c.path("accounts.key"),
		"--requestheader-client-ca-file=" + c.path("front-ca.crt"), "--requestheader-allowed-names=" + frontProxyUser,
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--proxy-client-cert-file=" + c.path("front.crt"), "--proxy-client-key-file=" + c.path("front.key"),
		// The kubelet's stand-in knows the server by this certificate, since pods can reach it too.
		"--kubelet-client-certificate=" + c.path("serving.crt"), "--kubelet-client-key=" + c.path("serving.key"),
		// A 429 that no plan asked for would be a false alarm.
		"--enable-priority-and-fairness=false", "--max-requests-inflight=0", "--max-mutating-requests-inflight=0",
		"--allow-privileged=true", "--profiling=false",
	}})
	if err != nil {
		return fmt.Errorf("cannot start %s: %w", assets.APIServer, err)
	}
	server := &apiServer{process: started}
	c.server.Store(server)
	go func() {
		failure := started.Failure(assets.APIServer)
		if !server.stopped.Load() {
			c.Fail(cmp.Or(c.tracerFailure(), failure))
		}
	}()
	return poll.Until(ctx, func() error {
		return c.API.Discovery.RESTClient().Get().AbsPath(readyPath).MaxRetries(0).Do(ctx).Error()
	})
}

func (s *apiServer) stop() {
	if s != nil {
		s.stopped.Store(true)
		s.process.Kill()
	}
}

// addDefaults adds what every trial starts with, and waits for what the server adds by itself after it is ready.
func (c *Cluster) addDefaults(ctx context.Context) error {
	core := c.API.Core
	create := metav1.CreateOptions{}
	err := c.API.AddSystemNamespace(ctx)
	if err != nil {
		return err
	}
	err = c.addNode(ctx)
	if err != nil {
		return err
	}
	err = c.API.AggregateRoles(ctx)
	if err != nil {
		return err
	}
	for id, r := range map[object.ID]object.Resource{
		{Name: "default"}: object.Namespaces, {Name: "kube-system"}: object.Namespaces,
		{Name: "kube-public"}: object.Namespaces, {Name: "kube-node-lease"}: object.Namespaces,
		{Namespace: "default", Name: "kubernetes"}:                             object.Services,
		{Namespace: "kube-system", Name: "extension-apiserver-authentication"}: object.ConfigMaps,
	} {
		err := poll.Until(ctx, func() error {
			_, err := c.API.For(r, id.Namespace).Get(ctx, id.Name, metav1.GetOptions{})
			if apierrors.IsNotFound(err) && r.Plural == object.Namespaces.Plural {
				// Older servers get round to these only after a while.
				_, err = core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: id.Name}}, create)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return c.API.Barrier(ctx, map[string]bool{"ClusterRole": true})
}

func (c *Cluster) addNode(ctx context.Context) error {
	node, err := c.API.Core.Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:   cluster.NodeName,
			Labels: map[string]string{corev1.LabelHostname: cluster.NodeName, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH},
			// Every kubelet's node has one, so programs add theirs with a JSON patch, which fails if there is none.
			Annotations: map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"},
		},
		Status: corev1.NodeStatus{
			Capacity:    cluster.Allocatable(),
			Allocatable: cluster.Allocatable(),
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			Addresses:   []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: cluster.PlaceholderIP}},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	node.Spec.Taints = nil // admission taints each new node as not ready
	_, err = c.API.Core.Nodes().Update(ctx, node, metav1.UpdateOptions{})
	return err
}
