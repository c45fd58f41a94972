package route

import (
	"context"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
)

// Domain is the cluster's, in DNS.
const Domain = "cluster.local"

// NameServer is where pods look names up.
var NameServer = netip.MustParseAddrPort("10.96.0.10:53")

func (n *podNetwork) serveNames() error {
	ctx := n.world.Context()
	packets, err := n.node.ListenPacket(ctx, NameServer)
	if err != nil {
		return fmt.Errorf("starting the pods' name server: %w", err)
	}
	context.AfterFunc(ctx, func() { _ = packets.Close() })
	streams, err := n.node.Listen(ctx, NameServer)
	if err != nil {
		return fmt.Errorf("starting the pods' name server: %w", err)
	}
	context.AfterFunc(ctx, func() { _ = streams.Close() })
	for _, server := range []*dns.Server{{PacketConn: packets, Handler: n}, {Listener: streams, Handler: n}} {
		go func() { _ = server.ActivateAndServe() }()
	}
	return nil
}

// ServeDNS implements dns.Handler. No name outside the cluster exists.
func (n *podNetwork) ServeDNS(response dns.ResponseWriter, request *dns.Msg) {
	if len(request.Question) == 0 { // the library checks only the count in the header
		_ = response.WriteMsg(new(dns.Msg).SetRcodeFormatError(request))
		return
	}
	reply := new(dns.Msg).SetReply(request)
	reply.Authoritative = true
	reply.RecursionAvailable = true
	_ = n.world.Sync(n.world.Context()) // once the trial is over the answer does not matter
	question := request.Question[0]
	n.answer(reply, question)
	switch n.decide(netip.MustParseAddrPort(response.RemoteAddr().String()).Addr(), question) {
	case NoAnswer:
		return
	case ServerFailure:
		reply = new(dns.Msg).SetRcode(request, dns.RcodeServerFailure)
	case Resolve:
	}
	if response.LocalAddr().Network() == "udp" {
		reply.Truncate(dns.MinMsgSize)
	}
	_ = response.WriteMsg(reply) // the pod asks again
}

// clusterName matches [HOST.]NAME.NAMESPACE.svc, or ADDRESS.NAMESPACE.pod, in the cluster's domain.
var clusterName = regexp.MustCompile(`^(?:([^.]+)\.)?([^.]+)\.([^.]+)\.(svc|pod)\.` + regexp.QuoteMeta(Domain) + `\.$`)

// maxAliases ends a circle of Services that stand for each other.
const maxAliases = 8

func (n *podNetwork) answer(reply *dns.Msg, question dns.Question) {
	name := question.Name
	header := func(kind uint16) dns.RR_Header { return dns.RR_Header{Name: name, Rrtype: kind, Class: dns.ClassINET} }
	if question.Qtype == dns.TypeSRV {
		n.notef("a pod asked DNS for an SRV record, and this cluster's has none")
	}
	for range maxAliases {
		addresses, alias := n.lookUp(strings.ToLower(name))
		if alias != "" {
			reply.Answer = append(reply.Answer, &dns.CNAME{Hdr: header(dns.TypeCNAME), Target: alias})
			name = alias
			continue
		}
		if len(addresses) == 0 {
			reply.Rcode = dns.RcodeNameError
		}
		for _, address := range addresses {
			if question.Qtype == dns.TypeA {
				reply.Answer = append(reply.Answer, &dns.A{Hdr: header(dns.TypeA), A: address.AsSlice()})
			}
		}
		return
	}
	reply.Rcode = dns.RcodeServerFailure
}

// lookUp returns a name's addresses, or else the name that it stands for.
func (n *podNetwork) lookUp(name string) (addresses []netip.Addr, alias string) {
	match := clusterName.FindStringSubmatch(name)
	if match == nil {
		return nil, ""
	}
	host := match[1]
	id := object.Services.ID(match[3], match[2])
	service, pods, _ := n.serving(id)
	written := service.Spec.ClusterIP
	if match[4] == "pod" {
		written = strings.ReplaceAll(match[2], "-", ".")
	} else if host == "" {
		n.noteLacks(id, service)
		if service.Spec.Type == corev1.ServiceTypeExternalName {
			return nil, dns.Fqdn(service.Spec.ExternalName)
		}
	}
	address, err := netip.ParseAddr(written)
	if err == nil && host == "" {
		return []netip.Addr{address}, ""
	}
	for _, pod := range pods {
		address, _ := addressOf(pod)
		if host == "" || host == endpointName(service, pod) {
			addresses = append(addresses, address)
		}
	}
	return addresses, ""
}

// endpointName returns the name that CoreDNS gives a pod under a Service's.
func endpointName(service *corev1.Service, pod *corev1.Pod) string {
	if pod.Spec.Hostname != "" && pod.Spec.Subdomain == service.Name {
		return pod.Spec.Hostname
	}
	return strings.ReplaceAll(pod.Status.PodIP, ".", "-")
}

// noteLacks tells the user if a pod has looked up a Service that would lead further on a real cluster.
func (n *podNetwork) noteLacks(id object.ID, service *corev1.Service) {
	spec := service.Spec
	switch {
	case spec.Type == corev1.ServiceTypeExternalName && !clusterName.MatchString(dns.Fqdn(spec.ExternalName)):
		n.notef("a pod looked up %s, which stands for %s; nothing outside this cluster can be reached", id, spec.ExternalName)
	case spec.ClusterIP == "" || spec.ClusterIP == cluster.ServiceIP || n.backends[id] != nil:
	case len(spec.Selector) == 0:
		n.notef("a pod looked up %s, which has no selector; on this cluster such a Service leads nowhere", id)
	case spec.ClusterIP != corev1.ClusterIPNone && slices.ContainsFunc(spec.Ports, func(port corev1.ServicePort) bool { return port.Protocol != corev1.ProtocolTCP }):
		n.notef("a pod looked up %s, of whose ports this cluster carries only those for TCP", id)
	}
}

func (n *podNetwork) notef(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	_, isNoted := n.noted.LoadOrStore(note, true)
	if !isNoted {
		n.world.Trace.Notef("%s", note)
	}
}
