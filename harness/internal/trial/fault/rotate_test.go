package fault_test

import (
	"bytes"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/host/pki"
	"github.com/tardy/tardy/harness/internal/record/trace"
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
})
