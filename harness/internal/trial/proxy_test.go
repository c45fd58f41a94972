package trial_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/net/websocket"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("the proxy", func() {
	It("gives a request with no credentials exactly what the server gives it", func() {
		t := trialtest.Start("")
		answer := func(config *rest.Config, path string) string {
			client, err := rest.HTTPClientFor(rest.AnonymousClientConfig(config))
			Expect(err).NotTo(HaveOccurred())
			request, err := http.NewRequest(http.MethodGet, config.Host+path, nil)
			Expect(err).NotTo(HaveOccurred())
			request.Header.Set("X-Remote-User", "admin")
			request.Header.Set("X-Remote-Group", "system:masters")
			response, err := client.Do(request)
			Expect(err).NotTo(HaveOccurred())
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			Expect(err).NotTo(HaveOccurred())
			return fmt.Sprint(response.Proto, " ", response.Status, string(body))
		}
		for _, path := range []string{"/api/v1/secrets", "/apis", "/healthz", "/api/v1/namespaces?watch=true"} {
			Expect(answer(t.Config, path)).To(Equal(answer(trialtest.Cluster.Client().Config, path)))
		}
		Expect(answer(t.Config, "/api/v1/secrets")).To(And(HavePrefix("HTTP/2.0 403"), ContainSubstring("system:anonymous")))
		Expect(t.Config.Host).To(HavePrefix("https://127.0.0.1:"))
	})

	It("passes protobuf through, and reads names from it", func() {
		t := trialtest.Start("")
		var contentType string
		t.Typed.CoreV1().RESTClient().Get().Resource("namespaces").UseProtobufAsDefault().Do(ctx).ContentType(&contentType)
		Expect(contentType).To(Equal(runtime.ContentTypeProtobuf))
		created, err := t.Typed.CoreV1().ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "x-"}}, metav1.CreateOptions{})
		Expect(err).NotTo(HaveOccurred())
		Expect(t.Events(trace.Response)).To(ContainElement(HaveField("Object", object.ConfigMaps.ID("default", created.Name))))
	})

	It("carries an upgraded connection", func() {
		t := trialtest.Start("")
		config, err := websocket.NewConfig(strings.Replace(t.Config.Host, "https", "wss", 1)+"/api/v1/namespaces?watch=true&fieldSelector=metadata.name=new", t.Config.Host)
		Expect(err).NotTo(HaveOccurred())
		config.TlsConfig, err = rest.TLSConfigFor(t.Config)
		Expect(err).NotTo(HaveOccurred())
		config.Header.Set("Authorization", "Bearer "+t.Config.BearerToken)
		socket, err := config.DialContext(ctx)
		Expect(err).NotTo(HaveOccurred())
		Expect(t.Kubectl("create", "namespace", "new")).Error().To(Succeed())
		var event string
		Expect(websocket.Message.Receive(socket, &event)).To(Succeed())
		Expect(event).To(And(ContainSubstring(`"ADDED"`), ContainSubstring(`"name":"new"`)))
		t.Stop()
		Eventually(func() error { return websocket.Message.Receive(socket, &event) }).ShouldNot(Succeed())
	})

	It("gives each program an identity of its own, with real RBAC", func() {
		admin := trialtest.Start("")
		Expect(admin.Kubectl("auth", "whoami")).To(ContainSubstring("system:serviceaccount:tardy-system:client"))
		admin.Stop()
		reader := trialtest.Start(`setup:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: reader},
     roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}, subjects: [{kind: ServiceAccount, name: reader, namespace: default}]}
operators:
    serviceAccount: default/reader`)
		Expect(reader.Typed.CoreV1().ConfigMaps("default").List(ctx, metav1.ListOptions{})).Error().To(Succeed())
		Expect(reader.KubectlError("get", "secrets")).To(ContainSubstring(`User "system:serviceaccount:default:reader" cannot list resource "secrets"`))
	})
})
