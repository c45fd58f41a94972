package strategy

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// AtRest returns the plans that interrupt operators which have finished their work, at the plan's last step, and those
// that give them their work while they are away.
func AtRest(base *plan.Plan, profile learn.Profile, kinds ...string) []Candidate {
	c := chooser{Profile: profile, plan: base}
	rested := &scenario.Trigger{Step: base.Steps[len(base.Steps)-1].Name}
	var all []Candidate
	for _, name := range restartable(c.Callers) {
		all = append(all, interruption("kill at rest", waveWhole, scenario.Fault{Kill: name, From: rested}))
		worked := c.lastOfFirstChanges()
		if worked != "" {
			all = append(all, c.away(name, nil, worked))
		}
	}
	for _, handover := range slices.Concat(evictions(c), failovers(c)) {
		handover.Faults[0].From = rested
		all = append(all, handover)
	}
	restart := interruption("server restart", waveLong, scenario.Fault{Kill: faultkind.APIServer, From: rested, Until: after(brief / 10)})
	restart.Stretch = faultkind.ToReconnect
	return ordered(append(all, restart), kinds)
}

// InPhases returns the plans whose fault comes while the operators deal with a life's steps. A phase in which they do
// nothing has none: a restart would only make them notice what they do not watch, which is their design.
func InPhases(base *plan.Plan, profile learn.Profile, phases []learn.Phase, kinds ...string) []Candidate {
	c := chooser{Profile: profile, plan: base}
	var all []Candidate
	for i, phase := range phases {
		if len(phase.Writes) == 0 {
			continue
		}
		from := &scenario.Trigger{Step: phase.After}
		var writers []string
		for _, write := range phase.Writes {
			writers = append(writers, write.Program)
			all = append(all, c.aroundWrite(write, phase)...)
		}
		for _, watch := range phase.Watches {
			all = append(all, c.ending("stale watch", waveWrites, scenario.Fault{Stale: &watch, From: from}, 2*brief))
		}
		for _, id := range phase.Deleted {
			if slices.ContainsFunc(phase.Watches, func(w scenario.Watches) bool { return w.Resource == id.Resource }) {
				all = append(all, c.slowDeletion(id, from))
			}
		}
		all = append(all, c.rewindsInto(phase, phases[min(i+1, len(phases)-1)])...)
		for _, name := range restartable(writers) {
			all = append(all, c.away(name, from, phase.Last))
			if i+1 < len(phases) {
				across := c.away(name, from, phases[i+1].Last)
				across.Kind = "away for two changes"
				all = append(all, across)
			}
		}
	}
	return ordered(all, kinds)
}

func (c chooser) aroundWrite(write scenario.Request, phase learn.Phase) []Candidate {
	written := &scenario.Trigger{Response: &write, Since: phase.After}
	kill := interruption("kill after a write", waveWhole, scenario.Fault{Kill: write.Program, From: written})
	if !write.Nth.IsZero() {
		kill.Wave = waveRare
		return []Candidate{kill}
	}
	from := &scenario.Trigger{Step: phase.After}
	all := []Candidate{
		kill,
		{Kind: "rejected write", Wave: waveWrites, Faults: []scenario.Fault{{Reject: &write, Code: refusalOf(write), From: from}}},
		{Kind: "lost reply", Wave: waveRare, Faults: []scenario.Fault{{Lose: &write, From: from}}},
	}
	// Meanwhile the garbage collector acts on that write, and the program goes on from what it had read before.
	if slices.ContainsFunc(phase.Deleted, func(id object.ID) bool { return id.Resource == write.Resource && id.Name == write.Name }) && write.Subresource == "" {
		all = append(all, interruption("pause after a write", waveWrites, scenario.Fault{Pause: write.Program, From: written, Until: after(brief)}))
	}
	return all
}

// rewindsInto show an operator the cluster as it was before a phase, once that is over. They also show it the middle of the
// phase once the next is over, such as an object that was being deleted and has since been made again.
func (c chooser) rewindsInto(phase, next learn.Phase) []Candidate {
	first := phase.Writes[0]
	if !slices.ContainsFunc(c.Rewinds, func(r learn.Rewind) bool { return r.Program == first.Program }) {
		return nil // it never takes old data
	}
	return []Candidate{
		c.rewind(first.Program, &scenario.Trigger{Request: &first, Since: phase.After}, &scenario.Trigger{Step: next.Rest}),
		c.rewind(first.Program, &scenario.Trigger{Step: phase.After}, &scenario.Trigger{Step: phase.Rest}),
	}
}

// interruption leaves the time to recover to the default, which allows for a leader's Lease.
func interruption(kind string, wave Wave, f scenario.Fault) Candidate {
	return Candidate{Kind: kind, Wave: wave, Faults: []scenario.Fault{f}, DefaultRecovery: true}
}

// away keeps an operator down until a step has finished. If the step needs it, for a webhook or a finalizer, it comes
// back by itself.
func (c chooser) away(name string, from *scenario.Trigger, step string) Candidate {
	until := &scenario.Trigger{Step: step, AtMost: exactly(c.patience())}
	candidate := interruption("work while away", waveListed, scenario.Fault{Kill: name, From: from, Until: until})
	candidate.Stretch = c.patience() + longestRecovery
	return candidate
}

// restartable returns, once each, the workloads and the local operators that the programs belong to.
func restartable(programs []string) []string {
	var names []string
	for _, program := range programs {
		names = append(names, plan.WorkloadOf(program))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// lastOfFirstChanges returns the last of the steps that change the cluster before any other step comes, or "".
func (c chooser) lastOfFirstChanges() (name string) {
	for i := 0; i < len(c.plan.Steps) && c.plan.ChangesCluster(plan.Index("steps", i)); i++ {
		name = c.plan.Steps[i].Name
	}
	return name
}
