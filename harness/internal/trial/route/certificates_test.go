package route

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/pki"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

func webhook(bundle []byte) string {
	return fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hooks},
    webhooks: [{name: check.example.com, clientConfig: {caBundle: "%s", service: {namespace: demo, name: hook, port: 9443}}}]}`, base64.StdEncoding.EncodeToString(bundle))
}

func TestDistrustSaysWhyTheServerCouldNotCallAWebhook(t *testing.T) {
	ca := pki.NewCA("ca")
	for want, c := range map[string]struct {
		bundle []byte
		served *pki.Pair
	}{
		"^$":                          {ca.Cert, ca.Issue("hook.demo.svc")},
		"signed by unknown authority": {pki.NewCA("other").Cert, ca.Issue("hook.demo.svc")},
		"not hook.demo.svc":           {ca.Cert, ca.Issue("other.demo.svc")},
		"has expired":                 {ca.Cert, ca.IssueUntil(time.Now().Add(-time.Second), "hook.demo.svc")},
		"no certificate in":           {nil, ca.Issue("hook.demo.svc")},
		"does not answer TLS":         {ca.Cert, nil},
	} {
		r := newRouter(t, serve(t, func(accepted net.Conn) {
			if c.served != nil {
				echo(tls.Server(accepted, &tls.Config{Certificates: []tls.Certificate{c.served.TLS()}}))
			}
		}), webhook(c.bundle))
		g := NewWithT(t)
		g.Expect(r.Distrust(t.Context(), "hooks")).To(MatchRegexp(want))
		g.Expect(r.Distrust(t.Context(), "other")).To(Equal("there is no webhook or APIService other"))
	}
}

func setupOf(t *testing.T, texts ...string) manifest.Set {
	set := manifest.Set{}
	for _, text := range texts {
		set[manifest.Setup] = append(set[manifest.Setup], manifest.Item{Object: parse(t, text)})
	}
	return set
}

func find(items []manifest.Item, kind, name string) *object.Object {
	for _, item := range items {
		if item.GetKind() == kind && item.GetName() == name {
			return item.Object
		}
	}
	return nil
}

func TestTheSetupGetsTheServiceAndTheSecretThatAnOperatorServesWith(t *testing.T) {
	g := NewWithT(t)
	setup, err := newRouter(t, nil).Complete(setupOf(t, webhook(nil), "{apiVersion: v1, kind: Secret, metadata: {namespace: demo, name: cert}}"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(setup).To(HaveLen(3))
	g.Expect(object.Items(find(setup, "Service", "hook"), "spec", "ports")).To(ConsistOf(HaveField("Object", HaveKeyWithValue("port", BeEquivalentTo(9443)))))
	files := object.Files(find(setup, "Secret", "cert"))
	g.Expect(pki.Leaf(files["tls.crt"]).VerifyHostname("hook.demo.svc")).To(Succeed())
	g.Expect(pki.Leaf(files["tls.crt"]).CheckSignatureFrom(pki.Leaf(files["ca.crt"]))).To(Succeed())

	own := service("hook", "ports: [{port: 1}]")
	setup, err = newRouter(t, nil).Complete(setupOf(t, webhook(nil), own))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(setup).To(HaveLen(3))
	g.Expect(find(setup, "Service", "hook")).To(Equal(parse(t, own)))
}

func TestCertManagersObjectsBecomeTheSecretsThatTheyAskFor(t *testing.T) {
	g := NewWithT(t)
	r := newRouter(t, nil)
	r.pods = &podNetwork{Router: r}
	const head = "{apiVersion: cert-manager.io/v1, metadata: {namespace: demo, name: %s}, kind: %s, spec: {%s}}"
	setup, err := r.Complete(setupOf(t,
		fmt.Sprintf(head, "root", "Certificate", "secretName: root, isCA: true"),
		fmt.Sprintf(head, "signer", "Issuer", "ca: {secretName: root}"),
		fmt.Sprintf(head, "leaf", "Certificate", "secretName: leaf, dnsNames: [web.demo.svc], issuerRef: {name: signer}, duration: 1h"),
	))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(setup).To(HaveEach(HaveField("Object.GetKind()", "Secret")))
	leaf := pki.Leaf(object.Files(find(setup, "Secret", "leaf"))["tls.crt"])
	g.Expect(leaf.VerifyHostname("web.demo.svc")).To(Succeed())
	g.Expect(leaf.CheckSignatureFrom(pki.Leaf(object.Files(find(setup, "Secret", "root"))["tls.crt"]))).To(Succeed())
	g.Expect(leaf.NotAfter).To(BeTemporally("<=", time.Now().Add(time.Hour)))
}
