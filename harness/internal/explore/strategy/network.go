package strategy

import (
	"time"

	"github.com/tardy/tardy/harness/scenario"
)

// longestCall is the longest that a resolver or the API server waits for an answer.
const longestCall = 30 * time.Second

// unreachableServices are those that pods connect to. For the API server's calls webhookDown does the same.
func unreachableServices(c chooser) []Candidate {
	const kind = "unreachable Service"
	var all []Candidate
	for _, service := range c.Called {
		f := scenario.Fault{Unreachable: service.Namespace + "/" + service.Name}
		all = append(all, c.ending(kind, waveListed, f, brief), c.ending(kind, waveLong, f, long))
	}
	return all
}

func dnsFailures(c chooser) []Candidate {
	var all []Candidate
	for _, workload := range c.LookUps {
		// A resolver that gets no answer asks again after 5 s, so a brief fault would only delay it.
		hanging := c.ending("DNS that hangs", waveLong, scenario.Fault{DNSDown: workload, Hangs: true}, longestCall)
		hanging.Stretch, hanging.DefaultRecovery = 2*longestCall, true
		all = append(all, c.ending("DNS down", waveListed, scenario.Fault{DNSDown: workload}, brief), hanging)
	}
	return all
}

func hangingWebhooks(c chooser) []Candidate {
	var all []Candidate
	for _, webhook := range c.Webhooks {
		f := c.down(webhook)
		f.Hangs = true
		candidate := c.ending("webhook that hangs", waveLong, f, brief)
		candidate.Stretch, candidate.DefaultRecovery = 2*longestCall, true
		all = append(all, candidate)
	}
	return all
}
