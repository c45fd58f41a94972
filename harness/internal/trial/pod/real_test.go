package pod_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

// playedNodes is the suite's control plane, with the test in the part of kind's nodes.
type playedNodes struct {
	cluster.Cluster
	cluster.Nodes
	signals chan string
}

func (n playedNodes) Access() cluster.Access { return cluster.Access{Nodes: n} }
func (playedNodes) Host() string             { return "127.0.0.1" }

func (n playedNodes) Signal(_ context.Context, node, id string, signal syscall.Signal) error {
	n.signals <- fmt.Sprint(signal, " ", id, " on ", node)
	return nil
}

// serveLogs answers the API server in the kubelet's place. Each run of a container says one line.
func serveLogs() {
	_, certificate := trialtest.Cluster.Certificates()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		_, _ = fmt.Fprintln(response, path.Base(path.Dir(request.URL.Path)), "previous:", request.URL.Query().Has("previous"))
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	server.StartTLS()
	DeferCleanup(server.Close)
	trialtest.Cluster.Access().RouteServices(func(ctx context.Context, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	})
}

var _ = Describe("operators that are workloads on real nodes", Ordered, func() {
	var t *trialtest.Trial
	ctx := context.Background()
	signals := make(chan string, 10)
	get := func(name string) (found *corev1.Pod) {
		GinkgoHelper()
		Eventually(func() (err error) {
			found, err = t.Typed.CoreV1().Pods("default").Get(ctx, name, metav1.GetOptions{})
			return err
		}).Should(Succeed())
		return found
	}
	report := func(name, status string) {
		GinkgoHelper()
		get(name)
		patch := `{"status": {"phase": "Running", "containerStatuses": [{"name": "c", ` + status + `}]}}`
		Expect(t.Typed.CoreV1().Pods("default").Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, "status")).Error().To(Succeed())
	}
	events := func(kind trace.Type, program string) func() []trace.Event {
		return func() []trace.Event {
			return slices.DeleteFunc(t.Events(kind), func(e trace.Event) bool { return e.Program != program })
		}
	}
	// askAs returns what calls the server as a client in the pod would, with a token that is bound to it or to nothing.
	askAs := func(name string, isBound bool) func(object string) error {
		GinkgoHelper()
		found := get(name)
		request := &authenticationv1.TokenRequest{}
		if isBound {
			request.Spec.BoundObjectRef = &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: name, UID: found.UID}
		}
		request, err := t.Typed.CoreV1().ServiceAccounts("default").CreateToken(ctx, "default", request, metav1.CreateOptions{})
		Expect(err).NotTo(HaveOccurred())
		env := found.Spec.Containers[0].Env
		config := &rest.Config{Host: "https://" + net.JoinHostPort(env[0].Value, env[1].Value), BearerToken: request.Status.Token}
		config.CAData = t.Config.CAData
		config.Dial = new(net.Dialer).DialContext // or all these clients would share their connections
		client := kubernetes.NewForConfigOrDie(config)
		return func(object string) error {
			return client.CoreV1().RESTClient().Get().Namespace("default").Resource("configmaps").Name(object).MaxRetries(0).Do(ctx).Error()
		}
	}
	beAnswered := func() OmegaMatcher { return MatchError(cluster.IsRefusal, "IsRefusal") }

	BeforeAll(func() {
		t = trialtest.StartOn(playedNodes{Cluster: trialtest.Cluster, signals: signals}, `cluster: {type: kind}
setup:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: kube-root-ca.crt}, data: {ca.crt: none}}
  - {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {nodeName: tardy, containers: [{name: c, image: c}]}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: b}
    spec: {nodeName: tardy, containers: [{name: c, image: c, volumeMounts: [{name: v, mountPath: /v}]}], volumes: [{name: v, configMap: {name: settings}}]}
faults:
  - {outage: one, from: BEGIN, until: END}
  - {kill: one, from: {file: kill}}
operators:
  - {name: one, workload: pods/default/a}
  - {name: two, workload: pods/default/b}`)
		serveLogs()
	})

	It("are blocked by what their pods lack, and start when the status says so", func() {
		Eventually(events(trace.Blocked, "two")).Should(ConsistOf(HaveField("Message", "cannot start without configmaps/default/settings")))
		Expect(t.Kubectl("create", "configmap", "settings")).Error().To(Succeed())
		Expect(events(trace.Start, "two")()).To(BeEmpty())
		report("a", `"containerID": "played://a1", "state": {"running": {}}`)
		report("b", `"containerID": "played://b1", "state": {"running": {}}`)
		Eventually(events(trace.Log, "one")).Should(ConsistOf(And(HaveField("Pod", "a"), HaveField("Message", "a previous: false"))))
		Eventually(events(trace.Start, "two")).Should(ConsistOf(HaveField("Pod", "b")))
	})

	It("reach one listener, and are told apart by their tokens", func() {
		Expect(get("a").Spec.Containers[0].Env).To(Equal(get("b").Spec.Containers[0].Env))
		Expect([]error{askAs("a", true)("first"), askAs("b", true)("second"), askAs("b", false)("third")}).To(HaveEach(beAnswered()))
		Expect(requestsOf(t, "first")()).To(ConsistOf("one in a"))
		Expect(requestsOf(t, "second")()).To(ConsistOf("two in b"))
		Expect(requestsOf(t, "third")()).To(BeEmpty())
		Expect(t.Events(trace.Note)).To(ContainElement(HaveField("Message", ContainSubstring("a token that is not bound to it"))))
	})

	It("are cut off one at a time", func() {
		one, two := askAs("a", true), askAs("b", true)
		Expect([]error{one("before"), two("before")}).To(HaveEach(beAnswered()))
		t.Begin()
		Eventually(t.Misses).Should(ContainElement("its connections are cut"))
		Expect(one("during")).To(And(HaveOccurred(), Not(beAnswered())))
		Expect(two("during")).To(beAnswered())
		t.End()
		Expect(one("after")).To(beAnswered())
		Expect(requestsOf(t, "during")()).To(ConsistOf("two in b"))
	})

	It("have a change of a mount recorded, and the kubelet hurried", func() {
		Expect(t.Kubectl("patch", "configmap", "settings", "-p", `{"data": {"a": "1"}}`)).Error().To(Succeed())
		Eventually(events(trace.Mount, "two")).Should(ConsistOf(And(HaveField("Pod", "b"), HaveField("Message", "files appeared"))))
		Eventually(func() map[string]string { return get("b").Annotations }).Should(HaveKey("tardy.nudged"))
		Expect(get("a").Annotations).To(BeEmpty())
	})

	It("are signalled on their node, and have each run recorded, also one that had ended before it was seen", func() {
		t.Touch("kill")
		Eventually(signals).Should(Receive(Equal("killed played://a1 on tardy")))
		report("a", `"containerID": "played://a1", "state": {"terminated": {"containerID": "played://a1", "exitCode": 137}}`)
		Eventually(events(trace.Exit, "one")).Should(ConsistOf(And(HaveField("Code", 137), HaveField("Fault", 2))))
		report("a", `"containerID": "played://a3", "state": {"running": {}}, "lastState": {"terminated": {"containerID": "played://a2", "exitCode": 2}}`)
		Eventually(events(trace.Start, "one")).Should(HaveLen(3))
		Expect(events(trace.Exit, "one")()[1]).To(And(HaveField("Code", 2), HaveField("Fault", 0), HaveField("Output", ConsistOf("a previous: true"))))
	})

	It("end with their pod", func() {
		Expect(t.Typed.CoreV1().Pods("default").Delete(ctx, "b", metav1.DeleteOptions{})).To(Succeed())
		Eventually(events(trace.Exit, "two")).Should(ConsistOf(HaveField("Message", "its pod was deleted")))
	})
})
