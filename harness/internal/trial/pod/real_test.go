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
	"github.com/tardy/tardy/harness/internal/host/image"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

// playedNodes is the suite's control plane, with the test in the part of kind's nodes.
type playedNodes struct {
	cluster.Cluster
	cluster.Nodes
	// signals gets each signal, and provided the name of each image.
	signals, provided chan string
}

func (n playedNodes) Access() cluster.Access { return cluster.Access{Nodes: n} }
func (playedNodes) Host() string             { return "127.0.0.1" }

func (n playedNodes) Signal(_ context.Context, node, id string, signal syscall.Signal) error {
	n.signals <- fmt.Sprint(signal, " ", id, " on ", node)
	return nil
}

func (n playedNodes) Provide(_ context.Context, name string, _ image.Image) error {
	n.provided <- name
	return nil
}

func (playedNodes) Withdraw(context.Context, func(string) bool) error { return nil }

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

// played is a trial on such nodes.
type played struct {
	*trialtest.Trial
	playedNodes
}

func play(keys string) played {
	GinkgoHelper()
	nodes := playedNodes{Cluster: trialtest.Cluster, signals: make(chan string, 10), provided: make(chan string, 10)}
	t := played{trialtest.StartOn(nodes, `cluster: {type: kind}
setup:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: kube-root-ca.crt}, data: {ca.crt: none}}`+keys), nodes}
	serveLogs()
	return t
}

func (t played) get(name string) (found *corev1.Pod) {
	GinkgoHelper()
	Eventually(func() (err error) {
		found, err = t.Typed.CoreV1().Pods("default").Get(context.Background(), name, metav1.GetOptions{})
		return err
	}).Should(Succeed())
	return found
}

// show merges the fields into the pod's status.
func (t played) show(name, fields string) {
	GinkgoHelper()
	t.get(name)
	patch := []byte(`{"status": {` + fields + `}}`)
	Expect(t.Typed.CoreV1().Pods("default").Patch(context.Background(), name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")).Error().To(Succeed())
}

// report shows the status of the container c.
func (t played) report(name, status string) {
	GinkgoHelper()
	t.show(name, `"phase": "Running", "containerStatuses": [{"name": "c", `+status+`}]`)
}

func (t played) events(kind trace.Type, program string) func() []trace.Event {
	return func() []trace.Event {
		return slices.DeleteFunc(t.Events(kind), func(e trace.Event) bool { return e.Program != program })
	}
}

// askAs returns what calls the server as a client in the pod's first init container, or else its first container, would.
// Its token is bound to the pod or to nothing.
func (t played) askAs(name string, isBound bool) func(object string) error {
	GinkgoHelper()
	ctx := context.Background()
	found := t.get(name)
	request := &authenticationv1.TokenRequest{}
	if isBound {
		request.Spec.BoundObjectRef = &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: name, UID: found.UID}
	}
	request, err := t.Typed.CoreV1().ServiceAccounts("default").CreateToken(ctx, "default", request, metav1.CreateOptions{})
	Expect(err).NotTo(HaveOccurred())
	env := slices.Concat(found.Spec.InitContainers, found.Spec.Containers)[0].Env
	config := &rest.Config{Host: "https://" + net.JoinHostPort(env[0].Value, env[1].Value), BearerToken: request.Status.Token}
	config.CAData = t.Config.CAData
	config.Dial = new(net.Dialer).DialContext // or all these clients would share their connections
	client := kubernetes.NewForConfigOrDie(config)
	return func(object string) error {
		return client.CoreV1().RESTClient().Get().Namespace("default").Resource("configmaps").Name(object).MaxRetries(0).Do(ctx).Error()
	}
}

var _ = Describe("operators that are workloads on real nodes", Ordered, func() {
	var t played
	ctx := context.Background()
	beAnswered := func() OmegaMatcher { return MatchError(cluster.IsRefusal, "IsRefusal") }

	BeforeAll(func() {
		t = play(`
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
	})

	It("are blocked by what their pods lack, and start when the status says so", func() {
		Eventually(t.events(trace.Blocked, "two")).Should(ConsistOf(HaveField("Message", "cannot start without configmaps/default/settings")))
		Expect(t.Kubectl("create", "configmap", "settings")).Error().To(Succeed())
		Expect(t.events(trace.Start, "two")()).To(BeEmpty())
		t.report("a", `"containerID": "played://a1", "state": {"running": {}}`)
		t.report("b", `"containerID": "played://b1", "state": {"running": {}}`)
		Eventually(t.events(trace.Log, "one")).Should(ConsistOf(And(HaveField("Pod", "a"), HaveField("Message", "a previous: false"))))
		Eventually(t.events(trace.Start, "two")).Should(ConsistOf(HaveField("Pod", "b")))
	})

	It("reach one listener, and are told apart by their tokens", func() {
		Expect(t.get("a").Spec.Containers[0].Env).To(Equal(t.get("b").Spec.Containers[0].Env))
		Expect([]error{t.askAs("a", true)("first"), t.askAs("b", true)("second"), t.askAs("b", false)("third")}).To(HaveEach(beAnswered()))
		Expect(requestsOf(t.Trial, "first")()).To(ConsistOf("one in a"))
		Expect(requestsOf(t.Trial, "second")()).To(ConsistOf("two in b"))
		Expect(requestsOf(t.Trial, "third")()).To(BeEmpty())
		Expect(t.Events(trace.Note)).To(ContainElement(HaveField("Message", ContainSubstring("a token that is not bound to it"))))
	})

	It("are cut off one at a time", func() {
		one, two := t.askAs("a", true), t.askAs("b", true)
		Expect([]error{one("before"), two("before")}).To(HaveEach(beAnswered()))
		t.Begin()
		Eventually(t.Misses).Should(ContainElement("its connections are cut"))
		Expect(one("during")).To(And(HaveOccurred(), Not(beAnswered())))
		Expect(two("during")).To(beAnswered())
		t.End()
		Expect(one("after")).To(beAnswered())
		Expect(requestsOf(t.Trial, "during")()).To(ConsistOf("two in b"))
	})

	It("have a change of a mount recorded, and the kubelet hurried", func() {
		Expect(t.Kubectl("patch", "configmap", "settings", "-p", `{"data": {"a": "1"}}`)).Error().To(Succeed())
		Eventually(t.events(trace.Mount, "two")).Should(ConsistOf(And(HaveField("Pod", "b"), HaveField("Message", "files appeared"))))
		Eventually(func() map[string]string { return t.get("b").Annotations }).Should(HaveKey("tardy.nudged"))
		Expect(t.get("a").Annotations).To(BeEmpty())
	})

	It("are signalled on their node, and have each run recorded, also one that had ended before it was seen", func() {
		t.Touch("kill")
		Eventually(t.signals).Should(Receive(Equal("killed played://a1 on tardy")))
		t.report("a", `"containerID": "played://a1", "state": {"terminated": {"containerID": "played://a1", "exitCode": 137}}`)
		Eventually(t.events(trace.Exit, "one")).Should(ConsistOf(And(HaveField("Code", 137), HaveField("Fault", 2))))
		t.report("a", `"containerID": "played://a3", "state": {"running": {}}, "lastState": {"terminated": {"containerID": "played://a2", "exitCode": 2}}`)
		Eventually(t.events(trace.Start, "one")).Should(HaveLen(3))
		Expect(t.events(trace.Exit, "one")()[1]).To(And(HaveField("Code", 2), HaveField("Fault", 0), HaveField("Output", ConsistOf("a previous: true"))))
	})

	It("end with their pod", func() {
		Expect(t.Typed.CoreV1().Pods("default").Delete(ctx, "b", metav1.DeleteOptions{})).To(Succeed())
		t.report("b", `"containerID": "played://b1", "state": {"terminated": {"containerID": "played://b1", "exitCode": 3, "finishedAt": "2999-01-01T00:00:00Z"}}`)
		Eventually(t.events(trace.Exit, "two")).Should(ConsistOf(And(HaveField("Message", "its pod was deleted"), HaveField("Code", 3))))
	})
})
