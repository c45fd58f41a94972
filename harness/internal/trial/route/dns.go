package route

import (
	"context"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"github.com/miekg/dns"

	"github.com/tardy/tardy/harness/internal/base/object"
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
	reply := new(dns.Msg).SetReply(request)
	reply.Authoritative = true
	reply.RecursionAvailable = true
	_ = n.world.Sync(n.world.Context()) // once the trial is over the answer does not matter
	question := request.Question[0]
	addresses := n.lookUp(strings.ToLower(question.Name))
	if len(addresses) == 0 {
		reply.Rcode = dns.RcodeNameError
	}
	for _, address := range addresses {
		if question.Qtype == dns.TypeA {
			reply.Answer = append(reply.Answer, &dns.A{Hdr: dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: address.AsSlice()})
		}
	}
	if response.LocalAddr().Network() == "udp" {
		reply.Truncate(dns.MinMsgSize)
	}
	_ = response.WriteMsg(reply) // the pod asks again
}

// clusterName matches [HOST.]NAME.NAMESPACE.svc, or ADDRESS.NAMESPACE.pod, in the cluster's domain.
var clusterName = regexp.MustCompile(`^(?:([^.]+)\.)?([^.]+)\.([^.]+)\.(svc|pod)\.` + regexp.QuoteMeta(Domain) + `\.$`)

func (n *podNetwork) lookUp(name string) []netip.Addr {
	match := clusterName.FindStringSubmatch(name)
	if match == nil {
		return nil
	}
	host := match[1]
	service, pods := n.endpoints(object.Services.ID(match[3], match[2]))
	written := service.Spec.ClusterIP
	if match[4] == "pod" {
		written = strings.ReplaceAll(match[2], "-", ".")
	}
	address, err := netip.ParseAddr(written)
	if err == nil && host == "" {
		return []netip.Addr{address}
	}
	var addresses []netip.Addr
	for _, pod := range pods {
		address, _ := addressOf(pod)
		if host == "" || host == pod.Spec.Hostname && pod.Spec.Subdomain == service.Name {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
