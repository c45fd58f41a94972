package strategy

import (
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/scenario"
)

func slowDeletions(c chooser) []Candidate {
	var all []Candidate
	for _, id := range c.Deleted {
		all = append(all, c.slowDeletion(id, nil))
	}
	return all
}

// slowDeletion lasts for long, since even an idle cluster takes 5 s over a namespace.
func (c chooser) slowDeletion(id object.ID, from *scenario.Trigger) Candidate {
	candidate := c.ending("slow deletion", waveListed, scenario.Fault{Lingers: id.Spelled(), From: from}, long)
	candidate.Stretch, candidate.DefaultRecovery = long, true
	return candidate
}

// rewinds restart an operator once it has had time for its work.
func rewinds(c chooser) []Candidate {
	var all []Candidate
	for _, moment := range c.Rewinds {
		to, from := &scenario.Trigger{Request: &moment.Write}, &scenario.Trigger{Response: &moment.Write}
		if moment.Step != "" {
			to, from = &scenario.Trigger{Step: moment.Step}, &scenario.Trigger{Step: c.plan.Steps[len(c.plan.Steps)-1].Name}
		}
		from.Then = exactly(2 * brief)
		all = append(all, c.rewind(moment.Program, to, from))
	}
	return all
}

func (c chooser) rewind(program string, to, from *scenario.Trigger) Candidate {
	// A leader may fill its caches at once, but acts on them only when the Lease of the run before has run out.
	var toLead time.Duration
	for _, leader := range c.Leaders {
		if leader.Program == program {
			toLead = max(toLead, 2*leader.Lease)
		}
	}
	candidate := c.ending("restart with an old view", waveRare, scenario.Fault{Rewind: program, To: to, From: from}, 2*brief+toLead)
	candidate.Faults[0].Until.AtMost = exactly(c.patience() + toLead)
	candidate.Stretch, candidate.DefaultRecovery = c.patience()+2*toLead, true
	if toLead > 0 {
		candidate.Wave = waveLong
	}
	return candidate
}

// beforeWork is the moment before the first step that changes the cluster. It is nil if that is when the operators are ready.
func (c chooser) beforeWork() *scenario.Trigger {
	first := slices.IndexFunc(c.plan.Steps, func(step scenario.Step) bool { return step.Wait == nil })
	if first <= 0 {
		return nil
	}
	return &scenario.Trigger{Step: c.plan.Steps[first-1].Name}
}

// failovers stop only the leader of several replicas, for long enough that another takes over the work that has come meanwhile.
func failovers(c chooser) []Candidate {
	var all []Candidate
	for _, leader := range c.Leaders {
		if !slices.Contains(c.Replicated, leader.Program) {
			continue
		}
		length := 2*leader.Lease + 2*brief
		for _, f := range []scenario.Fault{{Kill: leader.Program}, {Pause: leader.Program}} {
			f.Replica, f.From, f.Until = "leader", c.beforeWork(), after(length)
			all = append(all, Candidate{Kind: "failover", Wave: waveLong, Faults: []scenario.Fault{f}, DefaultRecovery: true, Stretch: 2 * length})
		}
	}
	return all
}

// evictions are for Deployments, since no other workload has an old and a new pod side by side.
func evictions(c chooser) []Candidate {
	var all []Candidate
	for _, w := range c.Workloads {
		if w.ID.Resource == "deployments.apps" {
			f := scenario.Fault{Evict: w.Name, From: c.beforeWork(), Until: after(2 * long)}
			all = append(all, Candidate{Kind: "evicted pod", Wave: waveLong, Faults: []scenario.Fault{f}, DefaultRecovery: true, Stretch: 2 * longestCall})
		}
	}
	return all
}

// staleMounts last for as long as a kubelet may take with its defaults, or for what can be afforded.
func staleMounts(c chooser) []Candidate {
	length := min(90*time.Second, c.affordable/2)
	var all []Candidate
	for _, mount := range c.Mounts {
		candidate := c.ending("stale mount", waveLong, scenario.Fault{Stale: &mount}, length)
		candidate.Stretch, candidate.DefaultRecovery = 2*length, true
		all = append(all, candidate)
	}
	return all
}
