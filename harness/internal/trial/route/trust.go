package route

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/pki"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Distrust says why the API server could not call the webhooks or the API of that name over a new connection.
// It is "" if each caBundle trusts what its backend serves.
func (r *Router) Distrust(ctx context.Context, name string) string {
	named := r.Named(name)
	if len(named) == 0 {
		return "there is no webhook or APIService " + name
	}
	seen := map[string]bool{}
	for _, reference := range named {
		key := fmt.Sprint(reference.Service, reference.Port, object.Text(reference.Config, "caBundle"))
		if seen[key] {
			continue
		}
		seen[key] = true
		why := r.distrust(ctx, reference)
		if why != "" {
			return why
		}
	}
	return ""
}

func (r *Router) distrust(ctx context.Context, reference manifest.Reference) string {
	bundle, _ := base64.StdEncoding.DecodeString(object.Text(reference.Config, "caBundle")) // the server has validated it
	options := x509.VerifyOptions{
		DNSName: hostsOf(reference.Service)[0], Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: r.world.Clock.Wall(),
	}
	if !options.Roots.AppendCertsFromPEM(bundle) {
		return reference.Name + " has no certificate in its caBundle"
	}
	chain, err := r.presented(ctx, reference.Service, uint16(reference.Port))
	if err != nil {
		return fmt.Sprintf("%s, the backend of %s, does not answer TLS", reference.Service, reference.Name)
	}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err = chain[0].Verify(options)
	if err == nil {
		return ""
	}
	// What follows in the error differs with each try, as the present time does.
	cause, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "x509: "), ":")
	cause, _, _ = strings.Cut(cause, " (")
	return fmt.Sprintf("the caBundle of %s does not trust what %s serves: %s", reference.Name, reference.Service, cause)
}

// RecordTrust says which caBundles trust their backends now, and on which Secrets that rests. Explore learns from that.
func (r *Router) RecordTrust(ctx context.Context) {
	for resource, o := range r.referrers {
		if r.Distrust(ctx, o.GetName()) != "" {
			continue
		}
		event := trace.Event{Type: trace.Uses, Verb: trace.UseTrust, Object: resource.ID("", o.GetName())}
		presented, err := r.Certificate(ctx, manifest.References(o)[0].Service)
		for _, secret := range r.world.Mirror.List(object.Secrets.ID("", "")) {
			if err == nil && comesFrom(presented, secret) {
				event.Through = append(event.Through, object.Secrets.ID(secret.GetNamespace(), secret.GetName()))
			}
		}
		r.world.Record(event)
	}
}

// comesFrom reports whether the Secret holds the certificate, or its CA.
func comesFrom(presented *x509.Certificate, secret *object.Object) bool {
	files := object.Files(secret)
	return slices.ContainsFunc([]string{corev1.TLSCertKey, caKey}, func(key string) bool {
		held := pki.Leaf(files[key])
		return held != nil && (presented.Equal(held) || presented.CheckSignatureFrom(held) == nil)
	})
}
