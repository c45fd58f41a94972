package strategy

import (
	"net/http"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/scenario"
)

// afterWork returns the end of a fault in an input: a moment after the steps have given the operators their work. An
// informer misses its input at the start, and a fault that ended soon after that would be over before it mattered.
// It is nil if the input is needed to get that far, or the steps do not begin with a change.
func (c chooser) afterWork(id object.ID) *scenario.Trigger {
	isNeeded := slices.ContainsFunc(c.Objects, func(u *learn.Use) bool { return u.ID == id && u.GatesStart }) ||
		slices.ContainsFunc(c.Workloads, func(w learn.Workload) bool { return id == object.Namespaces.ID("", w.ID.Namespace) })
	worked := c.lastOfFirstChanges()
	if isNeeded || !slices.Contains(c.Inputs, id) || worked == "" {
		return nil
	}
	return &scenario.Trigger{Step: worked, Then: exactly(brief), AtMost: exactly(c.patience())}
}

func lateInputs(c chooser) []Candidate {
	var all []Candidate
	for _, id := range c.Inputs {
		until := c.afterWork(id)
		if until != nil {
			f := scenario.Fault{Late: &scenario.Target{Object: id.Spelled()}, Until: until}
			all = append(all, Candidate{Kind: "input after the work", Wave: waveNamed, Faults: []scenario.Fault{f}})
		}
	}
	return all
}

// refusals is more than the tries that an operator gets by chance, from the events that its own work sets off.
const refusals = 4

// refusedWrites reject an operator's write several times over, once for each kind of write.
func refusedWrites(c chooser) []Candidate {
	var all []Candidate
	for _, last := range c.LastStatuses {
		all = append(all, c.refusedStatus(last, nil))
	}
	seen := map[scenario.Request]bool{}
	for _, write := range c.Writes {
		kind := scenario.Request{Program: write.Program, Verb: write.Verb, Resource: write.Resource, Subresource: write.Subresource}
		if seen[kind] || !slices.Contains(c.Callers, write.Program) {
			continue
		}
		seen[kind] = true
		if write.Subresource == "status" {
			all = append(all, c.refusedStatus(write, nil))
			continue
		}
		until := &scenario.Trigger{Missed: scenario.Count{Min: refusals, Max: refusals}, AtMost: exactly(c.patience())}
		f := scenario.Fault{Reject: &write, Code: http.StatusInternalServerError, Until: until}
		all = append(all, Candidate{Kind: "write rejected again and again", Wave: waveRare, Faults: []scenario.Fault{f}, DefaultRecovery: true})
	}
	return all
}

// refusedStatus lasts for a time and not for a count. Each write of a status makes up for those before it, so only a
// failure of the last one shows whether that is tried again.
func (c chooser) refusedStatus(write scenario.Request, from *scenario.Trigger) Candidate {
	candidate := c.ending("rejected status"+temporary, waveWrites, scenario.Fault{Reject: &write, Code: http.StatusInternalServerError, From: from}, 2*brief)
	candidate.DefaultRecovery = true
	return candidate
}
