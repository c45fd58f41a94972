package fault_test

import (
	"bytes"
	"crypto/tls"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/host/pki"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("rotate", func() {
	DescribeTable("replaces the certificate, and keeps the webhook trusted", func(newCA bool) {
		t, _ := serveWebhook("Fail", fmt.Sprintf("[{rotate: demo/cert, ca: %t, from: BEGIN}]", newCA))
		data := func() map[string][]byte {
			secret, err := t.Typed.CoreV1().Secrets("demo").Get(ctx, "cert", get)
			Expect(err).NotTo(HaveOccurred())
			return secret.Data
		}
		before := data()
		t.Touch("begin")
		Eventually(func() []trace.Event { return t.Events(trace.FaultEnd) }).Should(HaveLen(1))
		after := data()
		Expect(after["tls.crt"]).NotTo(Equal(before["tls.crt"]))
		Expect(bytes.Equal(after["ca.crt"], before["ca.crt"])).To(Equal(!newCA))
		Expect(pki.Leaf(after["tls.crt"]).VerifyHostname("hook.demo.svc")).To(Succeed())
		Expect(t.Events(trace.Mount)).To(ConsistOf(HaveField("Message", "certificate changed")))
		Expect(createConfigMap(t, "after")).To(Succeed())
	}, Entry("from the same CA", false), Entry("from a new CA", true))

	It("rotates a Secret that holds a CA into another CA", func() {
		t := trialtest.Start(demo + "faults: [{rotate: demo/authority, from: BEGIN}]")
		old := pki.NewCA("old")
		secrets := t.Typed.CoreV1().Secrets("demo")
		Expect(secrets.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: "authority"}, Data: map[string][]byte{"ca.crt": old.Cert, "tls.crt": old.Cert, "tls.key": old.Key},
		}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
		Eventually(func() []trace.Event { return t.Events(trace.Change) }).Should(ContainElement(HaveField("Object.Name", "authority")))
		t.Touch("begin")
		Eventually(func() []trace.Event { return t.Events(trace.FaultEnd) }).Should(HaveLen(1))
		secret, err := secrets.Get(ctx, "authority", get)
		Expect(err).NotTo(HaveOccurred())
		Expect(secret.Data["tls.crt"]).To(And(Equal(secret.Data["ca.crt"]), Not(Equal(old.Cert))))
		Expect(pki.Leaf(secret.Data["tls.crt"]).IsCA).To(BeTrue())
		Expect(tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])).Error().NotTo(HaveOccurred())
	})
})
