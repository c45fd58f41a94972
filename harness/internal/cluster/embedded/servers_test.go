package embedded_test

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/embedded"
	"github.com/tardy/tardy/harness/internal/host/pki"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

func TestEmbeddedWithServers(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "embedded")
}

var _ = BeforeSuite(trialtest.StartCluster)

const webhook = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: hook}
webhooks:
  - name: hook.example.com
    clientConfig: {service: {namespace: default, name: hook}, caBundle: %s}
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}}
    sideEffects: None
    admissionReviewVersions: [v1]
    timeoutSeconds: 30
`

var _ = Describe("the embedded cluster", func() {
	var c *embedded.Cluster
	var client *cluster.Client
	var ctx context.Context
	BeforeEach(func() {
		ctx = trialtest.BoundedContext()
		c, client = trialtest.Cluster, trialtest.Cluster.Client()
		trialtest.Must(c.Reset(ctx, nil))
	})
	create := func(ctx context.Context, name string) error {
		_, err := client.Core.ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		return err
	}

	It("begins with what a real one has had for long, so that no program races its start", func() {
		var names []string
		for _, namespace := range trialtest.Must(client.Core.Namespaces().List(ctx, metav1.ListOptions{})).Items {
			names = append(names, namespace.Name)
		}
		Expect(names).To(ConsistOf("default", "kube-node-lease", "kube-public", "kube-system", cluster.SystemNamespace))
		Expect(trialtest.Must(client.Core.Services("default").Get(ctx, "kubernetes", metav1.GetOptions{})).Spec.ClusterIP).To(Equal(cluster.ServiceIP))
		Expect(trialtest.Must(client.Core.ConfigMaps("kube-system").Get(ctx, "extension-apiserver-authentication", metav1.GetOptions{})).Data).To(HaveKey("requestheader-client-ca-file"))
		Expect(trialtest.Must(client.RBAC.ClusterRoles().Get(ctx, "admin", metav1.GetOptions{})).Rules).To(ContainElement(HaveField("Resources", ContainElement("pods/log"))))
		Expect(trialtest.Must(client.Core.Nodes().List(ctx, metav1.ListOptions{})).Items).To(ConsistOf(And(
			HaveField("Spec.Taints", BeEmpty()), HaveField("Annotations", Not(BeEmpty())),
			HaveField("Status.Capacity", HaveKey(corev1.ResourceCPU)), HaveField("Status.Allocatable", HaveKey(corev1.ResourcePods)),
			HaveField("Status.Conditions", ConsistOf(And(HaveField("Type", corev1.NodeReady), HaveField("Status", corev1.ConditionTrue)))))))
	})

	It("calls a webhook by its Service's address, and only while there is a route", func() {
		ca := pki.NewCA("hook-ca")
		backend := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Connection", "close") // so that each call needs the route
			w.WriteHeader(http.StatusTeapot)
		}))
		backend.TLS = &tls.Config{Certificates: []tls.Certificate{ca.Issue("hook.default.svc").TLS()}}
		backend.StartTLS()
		DeferCleanup(backend.Close)
		service := trialtest.Must(client.Core.Services("default").Create(ctx, &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: "hook"}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 443}}},
		}, metav1.CreateOptions{}))
		configuration := trialtest.Parse(fmt.Sprintf(webhook, base64.StdEncoding.EncodeToString(ca.Cert)))
		trialtest.Must(client.Apply(ctx, object.ValidatingWebhooks, configuration))
		// The server learns of the webhook and of the Service a moment after they are stored.
		Eventually(create).WithArguments(ctx, "probe").Should(MatchError(ContainSubstring("502 connection refused")))

		c.Access().RouteServices(func(_ context.Context, address string) (net.Conn, error) {
			if address != service.Spec.ClusterIP+":443" {
				return nil, errors.New("no such Service")
			}
			return net.Dial("tcp", backend.Listener.Addr().String())
		})
		Expect(create(ctx, "routed")).To(MatchError(ContainSubstring("status code 418")))
		c.Access().RouteServices(nil)
		Expect(create(ctx, "unrouted")).To(MatchError(ContainSubstring("502 connection refused")))
	})

	Describe("with its API server stopped by a fault", func() {
		BeforeEach(func() {
			Expect(create(ctx, "before")).To(Succeed())
			Expect(client.Ping(ctx)).To(Succeed())
			Expect(c.StopServer(ctx, syscall.SIGKILL)).To(Succeed())
			Expect(client.Ping(ctx)).To(MatchError(cluster.ErrStopped))
		})

		It("keeps the harness's requests and a second fault waiting until the restart, and loses nothing", func() {
			during := make(chan error, 1)
			go func() { during <- create(ctx, "during") }()
			brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
			defer cancel()
			Expect(c.StopServer(brief, syscall.SIGKILL)).To(MatchError(context.DeadlineExceeded))
			Expect(during).NotTo(Receive())

			Expect(c.RestartServer(ctx)).To(Succeed())
			Expect(<-during).To(Succeed())
			Expect(client.Ping(ctx)).To(Succeed())
			Expect(create(ctx, "before")).To(MatchError(ContainSubstring("already exists")))
			Expect(context.Cause(c.Failure())).To(Succeed())
		})

		It("has it back for the next trial, even after a restart that was cut short", func() {
			ended, end := context.WithCancel(ctx)
			end()
			Expect(c.RestartServer(ended)).To(MatchError(context.Canceled))
			trialtest.Must(c.Reset(ctx, nil))
			Expect(client.Ping(ctx)).To(Succeed())
			Expect(create(ctx, "before")).To(Succeed())
			Expect(context.Cause(c.Failure())).To(Succeed())
		})
	})
})
