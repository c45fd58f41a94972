package fault_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

// serveWebhook plays an operator that backs demo/hook and allows everything. It returns the trial, and the count of calls.
func serveWebhook(failurePolicy, faults string) (*trialtest.Trial, *atomic.Int32) {
	GinkgoHelper()
	var calls atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) == nil {
			calls.Add(1)
			review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
			_ = json.NewEncoder(w).Encode(review)
		}
	}))
	server.TLS = &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		secret, err := trialtest.Cluster.Client().Core.Secrets("demo").Get(ctx, "cert", get)
		if err != nil {
			return nil, err
		}
		certificate, err := tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
		return &certificate, err
	}}
	server.StartTLS()
	DeferCleanup(server.Close)
	return trialtest.Start(demo + fmt.Sprintf(`  - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {namespace: demo, name: cert}}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: hooks}
    webhooks:
      - {name: check.example.com, clientConfig: {service: {namespace: demo, name: hook}}, failurePolicy: %s, sideEffects: None,
         admissionReviewVersions: [v1], rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]}
faults: %s
operators:
    serves: [{service: demo/hook, port: %d, secret: demo/cert}]
    mounts: [{secret: demo/cert}]
`, failurePolicy, faults, server.Listener.Addr().(*net.TCPAddr).Port)), &calls
}

var _ = Describe("webhookDown", func() {
	It("has the server answer 500 for as long as the backend is away", func() {
		t, calls := serveWebhook("Fail", "[{webhookDown: check.example.com, from: BEGIN, until: END}]")
		Expect(t.Events(trace.Note)).To(ConsistOf(HaveField("Message", ContainSubstring("skips cert-manager's Certificate cert"))))
		Expect(createConfigMap(t, "before")).To(Succeed())
		t.Begin()
		Expect(createConfigMap(t, "during")).To(And(
			MatchError(apierrors.IsInternalError, "IsInternalError"), MatchError(ContainSubstring(`failed calling webhook "check.example.com"`))))
		Expect(t.KubectlError("create", "cm", "during", "-n", "demo")).To(ContainSubstring("connection refused"))
		Expect(t.Misses()).To(HaveLen(2))
		t.End()
		Expect(createConfigMap(t, "after")).To(Succeed())
		Expect(calls.Load()).To(BeEquivalentTo(2))
	})

	It("lets writes through unchecked where failures are ignored, which is a miss too", func() {
		t, calls := serveWebhook("Ignore", "[{webhookDown: hooks, until: never}]")
		Expect(createConfigMap(t, "during")).To(Succeed())
		Expect(calls.Load()).To(BeZero())
		Expect(t.Misses()).To(ConsistOf("create configmaps/demo/during -> 201, without the webhook"))
	})

	DescribeTable("has a step try again after a denial only if a webhook was passed over", func(mutated string, ends types.GomegaMatcher) {
		t := trialtest.Start(demo + `  - {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: labeller}, webhooks: [
     {name: label.example.com, clientConfig: {service: {namespace: demo, name: hook}}, failurePolicy: Ignore, sideEffects: None, admissionReviewVersions: [v1],
      rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [` + mutated + `]}]}]}
  - {apiVersion: v1, kind: Service, metadata: {namespace: demo, name: hook}, spec: {ports: [{port: 443}]}}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: labelled}, spec: {validations: [{expression: "has(object.metadata.labels)"}],
     matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [secrets]}]}}}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: labelled}, spec: {policyName: labelled, validationActions: [Deny]}}
steps: [{apply: {apiVersion: v1, kind: Secret, metadata: {namespace: demo, name: plain}}, timeout: 1s}]`)
		Eventually(t.Events).WithArguments(trace.StepEnd).Should(ConsistOf(HaveField("Message", And(ContainSubstring("denied"), ends))))
	},
		Entry(nil, "secrets", ContainSubstring("gave up after 1s")),
		Entry(nil, "services", ContainSubstring("step-1 failed")))
})
