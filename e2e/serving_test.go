package e2e_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	cryptorand "crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/client-go/util/keyutil"

	"github.com/tardy/tardy/harness/spec"
)

// ownCertificate has a webhook with a certificate and a caBundle that Tardy did not issue, and that nobody updates.
func ownCertificate() string {
	ca := newCertificate()
	return fmt.Sprintf(`setup:
  - {apiVersion: v1, kind: Secret, metadata: {name: cert}, stringData: {tls.crt: %q, tls.key: %q, ca.crt: %[1]q}}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hooks}, webhooks: [{name: check.example.com,
     clientConfig: {service: {namespace: default, name: hook}, caBundle: %[3]s}, sideEffects: None, admissionReviewVersions: [v1],
     rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [services]}], objectSelector: {matchLabels: {app: checked}}}]}
operators:
  - {name: op, run: [%[4]q], env: {TARDY_TEST_WEBHOOK: "${port:hook}", FILES: "${mounts}/cert"}, mounts: [{secret: default/cert, optional: true}],
     serves: [{service: default/hook, port: "${port:hook}"}]}
`, ca.cert, ca.key, base64.StdEncoding.EncodeToString(ca.cert), os.Args[0])
}

type certificate struct{ cert, key []byte }

// newCertificate returns a self-signed one for the webhook.
func newCertificate() certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), cryptorand.Reader)
	if err != nil {
		panic(err)
	}
	template := &x509.Certificate{DNSNames: []string{"hook.default.svc"}, NotAfter: time.Now().Add(24 * time.Hour), IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(cryptorand.Reader, template, template, key.Public(), key)
	if err != nil {
		panic(err)
	}
	encoded, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		panic(err)
	}
	return certificate{pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), encoded}
}

// init plays a webhook that allows everything, when the suite's own binary is run as an operator. It reads its
// certificate for each connection.
func init() {
	port := os.Getenv("TARDY_TEST_WEBHOOK")
	if port == "" {
		return
	}
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(os.Getenv("FILES")+"/tls.crt", os.Getenv("FILES")+"/tls.key")
		return &pair, err
	}
	allow := func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) == nil {
			review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
			_ = json.NewEncoder(w).Encode(review)
		}
	}
	server := &http.Server{Addr: "127.0.0.1:" + port, Handler: http.HandlerFunc(allow), TLSConfig: &tls.Config{GetCertificate: load}}
	panic(server.ListenAndServeTLS("", ""))
}

const callsWebhook = "kubectl create service clusterip checked --tcp=80 --dry-run=server"

var _ = describeVerdicts("an operator that serves with a certificate of its own",
	verdictCase{"passes while nothing goes wrong", ownCertificate() + gate(callsWebhook), "pass", "^$"},
	verdictCase{"fails when its CA is rotated and nobody updates the caBundle",
		ownCertificate() + "faults: [{name: rotation, rotate: default/cert, ca: true, from: {step: before}}]\n" +
			fmt.Sprintf("steps: [{name: before, run: %q}, {wait: {ended: rotation}}, {name: after, run: %[1]q}]", callsWebhook), "fail gate-fails", "after exited 1 .*x509"},
	verdictCase{"does not keep the rest waiting while a fault holds it back",
		ownCertificate() + "faults: [{late: secrets/default/cert, until: {step: gate, atMost: 5m}}]\n" + gate(callsWebhook), "fail gate-fails", "failed calling webhook"},
)

var _ = It("shows in the timeline that the rest waited for an operator that serves", func() {
	o := run(folder(map[string]string{"s.yaml": header("s") + ownCertificate() + gate("true")}), ".")
	Expect(o.Trials[0].Timeline).To(ContainElement(HaveField("Text", MatchRegexp("^the rest waited .* for op, which now serves"))))
})

var _ = It("starts no inCluster program while the root CA is late", func() {
	needsNamespaces()
	o := run(folder(map[string]string{"s.yaml": header("s") + "faults: [{late: cm/default/kube-root-ca.crt}]\n" +
		gate("true", "inCluster: true", "serviceAccount: default/default")}), ".")
	Expect(o.Trials[0]).To(spec.Pass())
	Expect(o.Trials[0].Timeline).To(ContainElement(HaveField("Text", HavePrefix("gate: cannot start without configmaps/default/kube-root-ca.crt"))))
})

var _ = It("keeps from the judges a server's complaints about Tardy's own handshakes", func() {
	o := run(folder(map[string]string{"s.yaml": header("s") + ownCertificate() + "faults: [{late: secrets/default/cert, until: never}]\n" +
		"steps: [{wait: {log: TLS handshake error}}]\nexpect: [{tls: default/hook, secret: default/cert}]"}), ".")
	Expect(o.file("s", "op.log")).To(MatchRegexp("TLS handshake error .*Tardy's own look at the certificate"))
	Expect(regexp.MustCompile(".*TLS handshake error.*").FindAllString(o.file("s", "trace.jsonl"), -1)).To(BeEmpty(), o.file("s", "op.log"))
})
