package route

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Lookup is a pod's question to the name server.
type Lookup struct {
	Callers []Caller
	// Name is as the resolver sent it, which may have added a domain from its search list.
	Name string
	// Service is the one that has the name, or would have if it existed. It is zero for a name of another form.
	Service object.ID
	// IsForIPv6 marks the second question of the two that resolvers ask for each name.
	IsForIPv6 bool
}

// Spellings returns what the program may have asked its resolver for: the name, less each domain of a pod's search list.
func (l Lookup) Spellings() []string {
	spellings := []string{l.Name}
	rest, isInCluster := strings.CutSuffix(l.Name, "."+Domain)
	if isInCluster {
		spellings = append(spellings, rest)
	}
	rest, isService := strings.CutSuffix(rest, ".svc")
	if isInCluster && isService {
		spellings = append(spellings, rest, rest[:max(0, strings.LastIndex(rest, "."))])
	}
	return slices.DeleteFunc(spellings, func(spelling string) bool { return spelling == "" })
}

// Answer is what becomes of a lookup. Of several, the last in this list counts.
type Answer int

// The answers.
const (
	Resolve Answer = iota
	ServerFailure
	NoAnswer
)

// OnLookup shows each lookup to a fault before it is answered.
func (r *Router) OnLookup(decide func(Lookup) Answer) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.onLookup = append(r.onLookup, decide)
}

// decide shows the question to the trace and to the faults.
func (n *podNetwork) decide(from netip.Addr, question dns.Question) Answer {
	lookup := Lookup{
		Callers: n.callers.at(n.world.Context(), from), Name: strings.TrimSuffix(question.Name, "."), IsForIPv6: question.Qtype == dns.TypeAAAA,
	}
	match := clusterName.FindStringSubmatch(strings.ToLower(question.Name))
	if match != nil && match[4] == "svc" {
		lookup.Service = object.Services.ID(match[3], match[2])
	}
	if n.world.Mirror.Get(lookup.Service) != nil {
		n.recordUse(lookup.Callers, trace.UseName, lookup.Service)
	}
	n.mutex.Lock()
	faults := n.onLookup
	n.mutex.Unlock()
	answer := Resolve
	for _, decide := range faults {
		answer = max(answer, decide(lookup))
	}
	return answer
}
