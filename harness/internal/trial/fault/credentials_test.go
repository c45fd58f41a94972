package fault_test

import (
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness/internal/host/pki"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("rotateToken", func() {
	It("puts a new token into the file, and has the server refuse the old one from its end", func() {
		t := trialtest.Start(demo + "faults: [{rotateToken: client, from: BEGIN, until: END}]")
		withToken := func() func() error {
			config := rest.AnonymousClientConfig(t.Config)
			token, err := os.ReadFile(t.Config.BearerTokenFile)
			Expect(err).NotTo(HaveOccurred())
			config.BearerToken = string(token)
			return func() error {
				_, err := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("demo").Get(ctx, "ca", get)
				return err
			}
		}
		old := withToken()
		t.Begin()
		Eventually(func() []trace.Event { return t.Events(trace.FaultFired) }).Should(HaveLen(1))
		renewed := withToken()
		Expect(old()).To(Succeed())
		t.End()
		Expect(old()).To(MatchError(apierrors.IsUnauthorized, "IsUnauthorized"))
		Expect(renewed()).To(Succeed())
		Expect(t.Misses()).To(ConsistOf("get configmaps/demo/ca -> 401, with the old token"))
	})

	It("keeps the steps waiting until its end, with beforeSteps", func() {
		t := trialtest.Start("steps: [{wait: {after: 1ms}}]\nfaults: [{rotateToken: client, beforeSteps: true, until: {after: 300ms}}]")
		Eventually(func() []trace.Event { return t.Events(trace.StepBegin) }).Should(HaveLen(1))
		Expect(t.Events(trace.FaultEnd)).To(ConsistOf(HaveField("Seq", BeNumerically("<", t.Events(trace.StepBegin)[0].Seq))))
	})
})

var _ = Describe("rotateCA", func() {
	It("publishes a second CA, and at its end serves only those who have read that", func() {
		t := trialtest.Start(demo + "faults: [{rotateCA: cluster, from: BEGIN, until: END}]")
		published := func() (string, error) {
			return t.Kubectl("get", "cm/kube-root-ca.crt", "-n", "demo", "-o", `jsonpath={.data.ca\.crt}`)
		}
		Expect(published()).To(Equal(string(t.Config.CAData)))
		t.Begin()
		Eventually(published).Should(And(HavePrefix(string(t.Config.CAData)), Not(Equal(string(t.Config.CAData)))))
		bundle, err := published()
		Expect(err).NotTo(HaveOccurred())
		w, err := t.Typed.CoreV1().Secrets("demo").Watch(ctx, list)
		Expect(err).NotTo(HaveOccurred())
		t.End()
		Eventually(w.ResultChan()).Should(BeClosed())
		Expect(getConfigMap(t, "ca")).To(MatchError(ContainSubstring("unknown authority")))
		config := rest.CopyConfig(t.Config)
		config.CAData = []byte(bundle)
		Expect(kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("demo").Get(ctx, "ca", get)).Error().To(Succeed())
	})
})

var _ = Describe("the check trusts", func() {
	It("turns false when a backend presents a certificate that the caBundle does not cover", func() {
		t, _ := serveWebhook("Ignore", "[]\nalways: [{trusts: check.example.com}]")
		Expect(found(t, "always[0]")).To(HaveExactElements(""))
		other := pki.NewCA("other").Issue("hook.demo.svc")
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "cert"}, Type: corev1.SecretTypeTLS, Data: map[string][]byte{"tls.crt": other.Cert, "tls.key": other.Key}}
		Expect(t.Typed.CoreV1().Secrets("demo").Update(ctx, secret, metav1.UpdateOptions{})).Error().To(Succeed())
		Eventually(func() []string { return found(t, "always[0]") }).Should(HaveExactElements("",
			"the caBundle of check.example.com does not trust what services/demo/hook serves: certificate signed by unknown authority"))
	})
})
