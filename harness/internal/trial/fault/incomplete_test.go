package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("incomplete", func() {
	secret := func(t *trialtest.Trial) map[string][]byte {
		GinkgoHelper()
		found, err := t.Typed.CoreV1().Secrets("demo").Get(ctx, "login", get)
		Expect(err).NotTo(HaveOccurred())
		return found.Data
	}

	DescribeTable("puts off a key that the setup gives, and reading the rest is a miss", func(content string) {
		t := trialtest.Start(demo + "  - {apiVersion: v1, kind: Secret, metadata: {namespace: demo, name: login}, " + content + "}\n" +
			"faults: [{incomplete: secrets/demo/login, fields: [/data/tls.key], until: END}]")
		Expect(secret(t)).To(HaveKey("tls.crt"))
		Expect(secret(t)["tls.key"]).To(BeEmpty())
		Expect(t.Misses()).To(HaveEach("get secrets/demo/login -> secrets/demo/login without /data/tls.key"))
		t.End()
		Expect(secret(t)).To(HaveKeyWithValue("tls.key", []byte("b")))
	},
		Entry("in data", "data: {tls.crt: YQ==, tls.key: Yg==}"),
		Entry("in stringData", "stringData: {tls.crt: a, tls.key: b}"),
		Entry("that the Secret's type requires", "type: kubernetes.io/tls, stringData: {tls.crt: a, tls.key: b}"))

	DescribeTable("holds a program's write of the field, and lets its other writes through", func(write func(*trialtest.Trial) error) {
		t := trialtest.Start(demo + "faults: [{incomplete: configmaps/demo/ca, fields: [/data/ca.crt], until: END}]")
		Expect(t.Kubectl("label", "cm", "ca", "-n", "demo", "seen=yes")).Error().To(Succeed())
		Expect(t.Misses()).To(BeEmpty(), "nothing is missing until somebody has tried to write it")
		done := inBackground(func() error { return write(t) })
		Eventually(t.Misses).Should(ConsistOf(HaveSuffix("configmaps/demo/ca -> held")))
		Expect(trialtest.Cluster.Client().Core.ConfigMaps("demo").Get(ctx, "ca", get)).To(HaveField("Data", BeEmpty()))
		t.End()
		Eventually(done).Should(Receive(Succeed()))
		Expect(t.Typed.CoreV1().ConfigMaps("demo").Get(ctx, "ca", get)).To(HaveField("Data", HaveKey("ca.crt")))
	},
		Entry("an update in protobuf", func(t *trialtest.Trial) error {
			filled := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "ca"}, Data: map[string]string{"ca.crt": "x"}}
			_, err := t.Typed.CoreV1().ConfigMaps("demo").Update(ctx, filled, metav1.UpdateOptions{})
			return err
		}),
		Entry("a JSON patch", func(t *trialtest.Trial) error {
			patch := `[{"op": "add", "path": "/data", "value": {"ca.crt": "x"}}]`
			_, err := t.Typed.CoreV1().ConfigMaps("demo").Patch(ctx, "ca", types.JSONPatchType, []byte(patch), metav1.PatchOptions{})
			return err
		}))

	It("puts off a step's patch, which a watch that is open misses", func() {
		t := trialtest.Start(demo + "steps: [{wait: BEGIN}, {patch: {object: cm/demo/ca, merge: {data: {early: a, late: b}}}}]\n" +
			"faults: [{incomplete: cm/demo/ca, fields: [/data/late], until: END}]")
		inform(t, false)
		t.Touch("begin")
		Eventually(t.Misses).Should(ConsistOf("watch configmaps/demo -> configmaps/demo/ca without /data/late"))
		Eventually(func() (string, error) { return t.Kubectl("get", "cm/ca", "-n", "demo", "-o", "jsonpath={.data}") }).Should(Equal(`{"early":"a"}`))
		t.End()
		Expect(t.Kubectl("get", "cm/ca", "-n", "demo", "-o", "jsonpath={.data}")).To(Equal(`{"early":"a","late":"b"}`))
	})

	It("holds the status that a controller writes", func() {
		t := trialtest.Start(demo + "faults: [{incomplete: deployments/demo/web, fields: [/status], until: END}]")
		Expect(t.Kubectl("create", "deployment", "web", "--image=i", "-n", "demo")).Error().To(Succeed())
		Eventually(func(g Gomega) []string {
			g.Expect(t.Kubectl("get", "deployment/web", "-n", "demo", "-o", "jsonpath={.status}")).To(Equal("{}"))
			return t.Misses()
		}).ShouldNot(BeEmpty())
		t.End()
		Expect(t.Kubectl("rollout", "status", "deployment/web", "-n", "demo")).Error().To(Succeed())
	})

	It("puts off the caBundle that Tardy fills in, and a write that fails for it is a miss", func() {
		t, _ := serveWebhook("Fail", "[{incomplete: validatingwebhookconfigurations/hooks, fields: [/webhooks/0/clientConfig/caBundle], until: END}]\nalways: [{trusts: hooks}]")
		Expect(createConfigMap(t, "during")).To(MatchError(ContainSubstring("x509")))
		Expect(t.Misses()).To(ConsistOf(HavePrefix("create configmaps/demo/during -> 500")))
		t.End()
		Expect(createConfigMap(t, "after")).To(Succeed())
		Eventually(func() []string { return found(t, "always[0]") }).Should(HaveExactElements("check.example.com has no certificate in its caBundle", ""))
	})
})

// found returns what a check has found, from first to last.
func found(t *trialtest.Trial, path string) []string {
	var all []string
	for _, state := range t.Events(trace.Check) {
		if state.Check == path {
			all = append(all, state.Message)
		}
	}
	return all
}
