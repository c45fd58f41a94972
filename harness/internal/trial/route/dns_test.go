package route

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/miekg/dns"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/container"
)

func podIP(n int) netip.Addr {
	address := container.PodRange.Addr()
	for range n + 1 {
		address = address.Next()
	}
	return address
}

func service(name, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {namespace: demo, name: %s}, spec: {%s}}", name, spec)
}

func pod(n int, app, ready, metadata string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {namespace: demo, name: p%d, labels: {app: %s}, %s}, spec: {hostname: p%[1]d, subdomain: db},
    status: {podIP: %[4]s, conditions: [{type: Ready, status: "%[5]s"}]}}`, n, app, metadata, podIP(n), ready)
}

const terminating = `deletionTimestamp: "2030-01-01T00:00:00Z"`

type keptReply struct {
	dns.ResponseWriter
	reply *dns.Msg
}

func (k *keptReply) WriteMsg(reply *dns.Msg) error {
	k.reply = reply
	return nil
}

func TestAQueryWithoutAQuestionIsAFormatError(t *testing.T) {
	kept := &keptReply{}
	(&podNetwork{}).ServeDNS(kept, &dns.Msg{})
	NewWithT(t).Expect(kept.reply.Rcode).To(Equal(dns.RcodeFormatError))
}

func TestNamesResolveAsInCoreDNS(t *testing.T) {
	n := &podNetwork{Router: newRouter(t, nil,
		service("web", "clusterIP: 10.96.0.7, selector: {app: web}"),
		service("db", "clusterIP: None, selector: {app: db}"),
		service("peers", "clusterIP: None, selector: {app: db}, publishNotReadyAddresses: true"),
		service("alias", "type: ExternalName, externalName: web.demo.svc.cluster.local"),
		service("circle", "type: ExternalName, externalName: circle.demo.svc.cluster.local"),
		pod(1, "db", "True", ""), pod(2, "db", "False", ""), pod(3, "db", "True", terminating),
	)}
	for name, want := range map[string]string{
		"web.demo.svc":    "NOERROR 10.96.0.7",
		"WEB.Demo.svc":    "NOERROR 10.96.0.7",
		"alias.demo.svc":  "NOERROR 10.96.0.7",
		"db.demo.svc":     fmt.Sprint("NOERROR ", podIP(1)),
		"p1.db.demo.svc":  fmt.Sprint("NOERROR ", podIP(1)),
		"peers.demo.svc":  fmt.Sprint("NOERROR ", podIP(1), podIP(2), podIP(3)),
		"1-2-3-4.any.pod": "NOERROR 1.2.3.4",
		"p2.db.demo.svc":  "NXDOMAIN",
		"web.other.svc":   "NXDOMAIN",
		"example.com":     "NXDOMAIN",
		"circle.demo.svc": "SERVFAIL",
	} {
		reply := &dns.Msg{}
		n.answer(reply, dns.Question{Name: name + "." + Domain + ".", Qtype: dns.TypeA})
		got := []string{dns.RcodeToString[reply.Rcode]}
		for _, record := range reply.Answer {
			a, isAddress := record.(*dns.A)
			if isAddress {
				got = append(got, a.A.String())
			}
		}
		NewWithT(t).Expect(strings.Join(got, " ")).To(Equal(want), name)
	}
}

func TestAServiceLeadsToTerminatingPodsOnlyIfThereIsNoOther(t *testing.T) {
	objects := []string{service("web", "clusterIP: 10.96.0.7, selector: {app: web}"), pod(1, "web", "True", terminating), pod(2, "web", "False", ""), pod(3, "db", "True", "")}
	for want, more := range map[string][]string{"p1": nil, "p4": {pod(4, "web", "True", "")}} {
		n := &podNetwork{Router: newRouter(t, nil, append(objects, more...)...)}
		_, pods := n.endpoints(object.Services.ID("demo", "web"))
		NewWithT(t).Expect(pods).To(ConsistOf(HaveField("Name", want)))
	}
}
