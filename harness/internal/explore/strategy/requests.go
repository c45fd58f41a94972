package strategy

import (
	"net/http"
	"slices"

	"github.com/tardy/tardy/harness/scenario"
)

// perProgram is how many of an operator's requests of one sort stand for all. It sends them all through one library.
const perProgram = 3

// firstOfEach keeps the operators' first few requests, and of those that differ only in their object the first.
func (c chooser) firstOfEach(requests []scenario.Request, limit int) []scenario.Request {
	var kept []scenario.Request
	counts := map[string]int{}
	for _, request := range requests {
		request.Namespace, request.Name = "", ""
		if slices.Contains(c.Callers, request.Program) && counts[request.Program] < limit && !slices.Contains(kept, request) {
			counts[request.Program]++
			kept = append(kept, request)
		}
	}
	return kept
}

// customFirst puts the requests for custom resources before the others, since those are what an operator works on.
func (c chooser) customFirst(requests []scenario.Request) []scenario.Request {
	isCustom := func(r scenario.Request) bool { return slices.Contains(c.CRDsInUse, r.Resource) }
	custom := slices.DeleteFunc(slices.Clone(requests), func(r scenario.Request) bool { return !isCustom(r) })
	return append(custom, slices.DeleteFunc(slices.Clone(requests), isCustom)...)
}

func rejected(kind string, wave Wave, code int, requests []scenario.Request) []Candidate {
	var all []Candidate
	for _, request := range requests {
		// A client waits for as long as Retry-After says, or backs off.
		all = append(all, Candidate{Kind: kind, Wave: wave, Faults: []scenario.Fault{{Reject: &request, Code: code}}, DefaultRecovery: true})
	}
	return all
}

// failedReads leave out the watches that got no event, which an operator does as well without.
func failedReads(c chooser) []Candidate {
	var watches []scenario.Request
	for _, lively := range c.Lively {
		watches = append(watches, scenario.Request{Program: lively.Watch.Program, Verb: "watch", Resource: lively.Watch.Resource})
	}
	watches = c.customFirst(watches)
	only := func(verb string) []scenario.Request {
		return c.customFirst(slices.DeleteFunc(slices.Clone(c.Reads), func(r scenario.Request) bool { return r.Verb != verb }))
	}
	return slices.Concat(
		rejected("rejected read", waveWrites, http.StatusInternalServerError, slices.Concat(c.firstOfEach(only("get"), perProgram), c.firstOfEach(only("list"), 1))),
		rejected("rejected watch", waveRare, http.StatusInternalServerError, c.firstOfEach(watches, 1)),
		rejected("throttled request", waveWrites, http.StatusTooManyRequests,
			slices.Concat(c.firstOfEach(watches, perProgram), c.firstOfEach(only("list"), 1), c.firstOfEach(c.Writes, 1))))
}

// heldWrites hold only the first such write, so that the operator's later ones and everybody else's overtake it.
func heldWrites(c chooser) []Candidate {
	var all []Candidate
	for _, write := range c.firstOfEach(c.Writes, perProgram) {
		write.Nth = scenario.Count{Min: 1, Max: 1}
		all = append(all, c.ending("held write", waveRare, scenario.Fault{Hold: &write}, 2*brief))
	}
	return all
}
