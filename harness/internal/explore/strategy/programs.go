package strategy

import (
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

func after(length time.Duration) *scenario.Trigger {
	return &scenario.Trigger{After: new(exactly(length))}
}

func (c chooser) isWorkload(program string) bool {
	return slices.ContainsFunc(c.Workloads, func(w learn.Workload) bool { return w.Name == plan.WorkloadOf(program) })
}

// lateOperators start each one on this machine after the rest. Killed before the server has seen its first request, it
// might as well not have run.
func lateOperators(c chooser) []Candidate {
	if len(c.plan.Operators)+len(c.Workloads)+len(c.plan.Steps) < 2 {
		return nil
	}
	var all []Candidate
	for _, operator := range c.plan.Operators {
		if slices.Contains(c.Callers, operator.Name) {
			f := scenario.Fault{Kill: operator.Name, From: &scenario.Trigger{Request: &scenario.Request{Program: operator.Name}}, Until: after(last)}
			all = append(all, Candidate{Kind: "operator started last", Wave: waveListed, Faults: []scenario.Fault{f}, DefaultRecovery: true, Stretch: last})
		}
	}
	return all
}

// leaders are killed, and paused until their Lease has run out.
func leaders(c chooser) []Candidate {
	var all []Candidate
	for _, leader := range c.Leaders {
		leading := &scenario.Trigger{Response: &scenario.Request{Program: leader.Program, Verb: "update", Resource: object.Leases.Key()}}
		length := leader.Lease + 2*brief
		pause := scenario.Fault{Pause: leader.Program, From: leading, Until: after(length)}
		// A workload is killed in another plan, and leads by the time that it is available.
		if c.isWorkload(leader.Program) {
			pause.From = nil
		} else {
			kill := scenario.Fault{Kill: leader.Program, From: leading}
			all = append(all, Candidate{Kind: "killed leader", Wave: waveWrites, Faults: []scenario.Fault{kill}, DefaultRecovery: true, Stretch: length})
		}
		all = append(all, Candidate{Kind: "paused leader", Wave: waveLong, Faults: []scenario.Fault{pause}, DefaultRecovery: true, Stretch: 2 * length})
	}
	return all
}

// beginningOf is the moment before the request. For a watch it is one at which that is open.
func beginningOf(phase scenario.Request) *scenario.Trigger {
	if phase.Verb == "watch" {
		return &scenario.Trigger{Response: &phase}
	}
	return &scenario.Trigger{Request: &phase}
}

func outages(c chooser) []Candidate {
	var all []Candidate
	for _, phase := range c.Phases {
		f := scenario.Fault{Outage: phase.Program, From: beginningOf(phase), Until: after(brief)}
		all = append(all, Candidate{Kind: "outage", Wave: waveWrites, Faults: []scenario.Fault{f}})
	}
	return all
}

func serverRestarts(c chooser) []Candidate {
	if c.isWorkload(faultkind.APIServer) || c.plan.Roles()[faultkind.APIServer] != "" {
		return nil
	}
	var moments []*scenario.Trigger
	if len(c.Callers) > 0 {
		moments = append(moments, nil) // when the operators are ready
	}
	for _, phase := range c.Phases {
		moments = append(moments, beginningOf(phase))
	}
	var all []Candidate
	for _, from := range moments {
		// With an until, the request that began it goes on and finds the server gone.
		f := scenario.Fault{Kill: faultkind.APIServer, From: from, Until: after(brief / 10)}
		all = append(all, Candidate{Kind: "server restart", Wave: waveLong, Faults: []scenario.Fault{f}, DefaultRecovery: true, Stretch: faultkind.ToReconnect})
	}
	return all
}

// silences take a client up to minutes to notice.
func silences(c chooser) []Candidate {
	if c.affordable < faultkind.ToNoticeSilence {
		return nil
	}
	var all []Candidate
	for _, name := range c.Callers {
		all = append(all, Candidate{Kind: "silent connections", Wave: waveLong, Faults: []scenario.Fault{{Silent: name}}, DefaultRecovery: true, Stretch: 2 * longestRecovery})
	}
	return all
}
