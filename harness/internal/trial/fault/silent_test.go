package fault_test

import (
	"context"
	"net"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("silent", func() {
	DescribeTable("leaves an open watch without events and without an end, while a new connection works", func(protocol string) {
		t := trialtest.Start(demo + "faults: [{silent: client, from: BEGIN}]")
		connect := func() *kubernetes.Clientset {
			config := rest.CopyConfig(t.Config)
			config.NextProtos = []string{protocol}
			config.Dial = new(net.Dialer).DialContext // which keeps client-go from sharing the connection
			return kubernetes.NewForConfigOrDie(config)
		}
		w, err := connect().CoreV1().Secrets("demo").Watch(ctx, list)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(w.Stop)
		t.Begin()
		Eventually(func() []trace.Event { return t.Events(trace.FaultEnd) }).Should(HaveLen(1))
		fresh := connect().CoreV1().Secrets("demo")
		second, err := fresh.Watch(ctx, list)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(second.Stop)
		Expect(fresh.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "new"}}, metav1.CreateOptions{})).Error().To(Succeed())
		Eventually(second.ResultChan()).Should(Receive())
		Consistently(w.ResultChan()).ShouldNot(Or(Receive(), BeClosed()))
		Expect(t.Events(trace.FaultFired)).To(HaveLen(1))
	}, Entry("over HTTP/2", "h2"), Entry("over HTTP/1.1", "http/1.1"))

	It("is named by the error of a request that runs out of time", func() {
		t := trialtest.Start(demo + "faults: [{silent: client, from: BEGIN}]")
		secrets := kubernetes.NewForConfigOrDie(t.Config).CoreV1().Secrets("demo")
		Expect(secrets.List(ctx, list)).Error().To(Succeed())
		t.Begin()
		Eventually(func() []trace.Event { return t.Events(trace.FaultEnd) }).Should(HaveLen(1))
		brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		_, err := secrets.List(brief, list)
		Expect(err).To(MatchError(context.DeadlineExceeded))
		subjects := t.Events(trace.FaultFired)[0].Subjects
		Expect(mention.Message{Text: err.Error()}.Explains(subjects...)).To(BeTrue(), err.Error())
		Expect(mention.Message{Text: "timed out waiting for the condition"}.Explains(subjects...)).To(BeFalse())
	})

	It("takes the first connection of a program that had none", func() {
		t := trialtest.Start(demo + "faults: [{silent: client}]")
		Eventually(func() []trace.Event { return t.Events(trace.StepsBegin) }).Should(HaveLen(1))
		Expect(t.Events(trace.FaultFired)).To(BeEmpty())
		Eventually(func() []trace.Event {
			_, _ = t.Kubectl("get", "--raw", "/version", "--request-timeout=1s") // one that comes before the fault is answered
			return t.Events(trace.FaultFired)
		}).Should(HaveLen(1))
		Expect(getConfigMap(t, "ca")).To(Succeed())
	})
})
