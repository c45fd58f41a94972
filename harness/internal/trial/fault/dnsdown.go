package fault

import (
	"context"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/route"
)

// dnsDown has the name server fail a workload's lookups, or leave them without an answer.
type dnsDown struct{ *fault }

func newDNSDown(f *fault) (effect, error) { return dnsDown{f}, nil }

func (d dnsDown) begin(context.Context) (string, error) { return "DNS is down for " + d.named, nil }
func (d dnsDown) end(context.Context) (string, error)   { return "DNS works again for " + d.named, nil }

func (d dnsDown) lookUp(lookup route.Lookup) route.Answer {
	if !d.isActing() || !slices.ContainsFunc(lookup.Callers, func(c route.Caller) bool { return d.counts(c.Program) }) {
		return route.Resolve
	}
	answer, outcome := route.ServerFailure, "SERVFAIL"
	if d.spec.Hangs {
		answer, outcome = route.NoAnswer, "no answer"
	}
	subject := mention.Subject{Label: "DNS", Phrases: []string{"dns", "lookup"}}
	d.missedByLookup(lookup, trace.Event{Held: d.spec.Hangs, Subjects: []mention.Subject{subject}}, outcome)
	return answer
}

// lookUp implements resolver. The name server does not know a Service that is late.
func (l *late) lookUp(lookup route.Lookup) route.Answer {
	lacks := l.lacking()
	i := slices.IndexFunc(lacks, func(known lack) bool { return known.id == lookup.Service })
	if i >= 0 {
		l.missedByLookup(lookup, trace.Event{Object: lookup.Service, Subjects: l.subjectsFor(lacks[i])}, "no such host")
	}
	return route.Resolve
}

// missedByLookup records a miss, which a program can also explain by the name that it looked up.
func (f *fault) missedByLookup(lookup route.Lookup, miss trace.Event, outcome string) {
	if lookup.IsForIPv6 {
		return
	}
	// The trace keeps a subject's phrases as they are, and a host's name may have come from a Secret.
	if f.World.Trace.Secrets.Redact(lookup.Name) == lookup.Name {
		miss.Subjects[0].Phrases = slices.Concat(miss.Subjects[0].Phrases, lookup.Spellings())
	}
	miss.Message = "look up " + lookup.Name + " -> " + outcome
	f.missedInPod(lookup.Callers, miss)
}

// missedInPod records a miss on the pods' network. Where several containers run it is not known whose it is, so it
// counts for each, and none is taken to have asked by name.
func (f *fault) missedInPod(callers []route.Caller, miss trace.Event) {
	miss.ByName = len(callers) == 1
	for _, caller := range callers {
		miss.Program, miss.Pod = caller.Program, caller.Pod
		f.count(past, miss)
	}
}
