// Package pki issues the certificates of the control plane, the proxy and the programs that serve.
package pki

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"time"
)

// Pair is a certificate and its key, in PEM.
type Pair struct {
	Cert, Key []byte

	parsed *x509.Certificate
	signer crypto.Signer
}

// NewCA returns a certificate authority.
func NewCA(name string) *Pair {
	return sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IsCA: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}, nil)
}

// RenewCA returns a new self-signed CA in the place of a certificate. It keeps the hosts, since a self-signed
// certificate is often also served.
func RenewCA(old *x509.Certificate) *Pair {
	subject := old.Subject
	if len(subject.Names) == 0 {
		subject.CommonName = "ca"
	}
	return sign(&x509.Certificate{
		Subject: subject, DNSNames: old.DNSNames, IPAddresses: old.IPAddresses,
		IsCA: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}, nil)
}

// Load returns the pair in PEM data, such as the CA of a cluster that someone else set up.
func Load(cert, key []byte) (*Pair, error) {
	loaded, err := tls.X509KeyPair(cert, key)
	signer, _ := loaded.PrivateKey.(crypto.Signer)
	return &Pair{Cert: cert, Key: key, parsed: loaded.Leaf, signer: signer}, err
}

// Issue returns a certificate for a server or a client that is valid for the hosts. The first is also its common name.
func (p *Pair) Issue(hosts ...string) *Pair { return p.IssueUntil(time.Time{}, hosts...) }

// IssueUntil is Issue for a certificate that expires at a time. With the zero time it lasts a year.
func (p *Pair) IssueUntil(expiry time.Time, hosts ...string) *Pair {
	template := &x509.Certificate{
		NotAfter: expiry,
		Subject:  pkix.Name{CommonName: hosts[0]}, KeyUsage: x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range hosts {
		ip := net.ParseIP(host)
		if ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if isASCII(host) {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return sign(template, p)
}

func isASCII(text string) bool { return len(text) == len([]rune(text)) }

// TLS returns the pair as a server presents it.
func (p *Pair) TLS() tls.Certificate {
	return tls.Certificate{Certificate: [][]byte{p.parsed.Raw}, PrivateKey: p.signer, Leaf: p.parsed}
}

func sign(template *x509.Certificate, ca *Pair) *Pair {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	p := &Pair{signer: key, parsed: template}
	if ca == nil {
		ca = p
	}
	template.BasicConstraintsValid = true
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = cmp.Or(template.NotAfter, time.Now().AddDate(1, 0, 0))
	der := must(x509.CreateCertificate(rand.Reader, template, ca.parsed, &key.PublicKey, ca.signer))
	p.parsed = must(x509.ParseCertificate(der))
	p.Cert = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	p.Key = pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: must(x509.MarshalECPrivateKey(key))})
	return p
}

// must is for calls that fail only on templates and curves which this package never passes.
func must[T []byte | *ecdsa.PrivateKey | *x509.Certificate](value T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("issuing a certificate: %v", err))
	}
	return value
}

// Leaf returns the first certificate in the PEM data, or nil.
func Leaf(data []byte) *x509.Certificate {
	block, _ := pem.Decode(data)
	if block == nil {
		return nil
	}
	certificate, _ := x509.ParseCertificate(block.Bytes)
	return certificate
}

// HostsOf returns the names and the addresses for which the certificate is valid.
func HostsOf(certificate *x509.Certificate) []string {
	hosts := slices.Clone(certificate.DNSNames)
	for _, ip := range certificate.IPAddresses {
		hosts = append(hosts, ip.String())
	}
	return hosts
}
