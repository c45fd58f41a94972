package strategy

import (
	"net/http"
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
	all := failovers(c)
	for i := range all {
		all[i].Kind, all[i].Wave = "work during a failover", waveWhole
	}
	for _, name := range restartable(c.Callers) {
		all = append(all, interruption("kill at rest", waveWhole, scenario.Fault{Kill: name, From: rested}))
		worked := c.lastOfFirstChanges()
		if worked != "" {
			all = append(all, c.away(name, nil, worked))
		}
	}
	for _, program := range c.Callers {
		all = append(all, c.rewindIfItCan(program, after(0), rested.Step)...)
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
// nothing has none: a restart would only make them notice what they do not watch, which is their design. Of the first
// phases, which are repeated from another life, it has only the plans that reach into the next.
func InPhases(base *plan.Plan, profile learn.Profile, phases []learn.Phase, repeated int, kinds ...string) []Candidate {
	c := chooser{Profile: profile, plan: base}
	var all []Candidate
	for i, phase := range phases {
		if len(phase.Writes) == 0 {
			continue
		}
		c.Took = phase.Took
		if i >= repeated {
			all = append(all, c.within(phase)...)
		}
		next := phases[min(i+1, len(phases)-1)]
		first := phase.Writes[0]
		// The old view may show, for example, an object that was being deleted and has since been made again.
		all = append(all, c.rewindIfItCan(first.Program, &scenario.Trigger{Request: &first, Since: phase.After}, next.Rest)...)
		if i+1 == len(phases) {
			continue
		}
		for _, name := range writersOf(phase) {
			all = append(all, c.awayAcrossRest("away for two changes", name, &scenario.Trigger{Step: phase.After}, next.Last))
		}
		if i >= repeated {
			begun := &scenario.Trigger{Response: &first, Since: phase.After}
			all = append(all, c.awayAcrossRest("change of what is half done", plan.WorkloadOf(first.Program), begun, next.Last))
		}
	}
	return ordered(all, kinds)
}

// HalfMade returns the plans in which the sample is deleted while an operator is away that has only begun to make its
// objects. The phase is the one of the deletion.
func HalfMade(base *plan.Plan, profile learn.Profile, phase learn.Phase, kinds ...string) []Candidate {
	c := chooser{Profile: profile, plan: base}
	lastDelete := base.StepIndex(phase.After)
	for base.Steps[lastDelete+1].Deletes() {
		lastDelete++
	}
	var all []Candidate
	for _, child := range c.Children[:min(len(c.Children), learn.MaxAlike)] {
		i := slices.IndexFunc(c.Writes, func(write scenario.Request) bool {
			return child.ID == object.ID{Resource: write.Resource, Namespace: write.Namespace, Name: write.Name}
		})
		if i >= 0 {
			made := &scenario.Trigger{Response: &c.Writes[i]}
			all = append(all, c.awayAcrossRest("deletion of what is half made", plan.WorkloadOf(c.Writes[i].Program), made, base.Steps[lastDelete].Name))
		}
	}
	return ordered(all, kinds)
}

// Overtaken returns the plans in which an operator's edit of an object during the install is held until a later step has
// patched that object.
func Overtaken(base *plan.Plan, profile learn.Profile, first int, kinds ...string) []Candidate {
	c := chooser{Profile: profile, plan: base}
	var all []Candidate
	for _, step := range base.Steps[first:] {
		if step.Patch == nil {
			continue
		}
		id, _ := object.ParseName(step.Patch.Object) // a life has spelled it
		for _, edit := range c.EditsOf(id) {
			edit.Subresource = scenario.NoSubresource // the reply to a held write of the status would bring the operator up to date
			all = append(all, interruption("overtaken write", waveWhole, scenario.Fault{Hold: &edit, Until: c.acrossRest(step.Name)}))
		}
	}
	return ordered(all, kinds)
}

func (c chooser) within(phase learn.Phase) []Candidate {
	from := &scenario.Trigger{Step: phase.After}
	all := c.rewindIfItCan(phase.Writes[0].Program, from, phase.Rest)
	for _, write := range phase.Writes {
		all = append(all, c.aroundWrite(write, phase)...)
	}
	status := slices.IndexFunc(phase.Writes, func(write scenario.Request) bool {
		return write.Subresource == "status" && !object.IsBuiltin(write.Resource)
	})
	if status >= 0 {
		all = append(all, c.refusedStatus(phase.Writes[status], from))
	}
	for _, read := range phase.Reads {
		all = append(all, interruption("rejected read", waveWrites, scenario.Fault{Reject: &read, Code: http.StatusInternalServerError, From: from}))
	}
	for _, watch := range phase.Watches {
		all = append(all, c.ending("stale watch", waveWrites, scenario.Fault{Stale: &watch, From: from}, 2*brief))
	}
	all = append(all, c.staleInRollout(phase)...)
	for _, id := range phase.Deleted {
		if slices.ContainsFunc(phase.Watches, func(w scenario.Watches) bool { return w.Resource == id.Resource }) {
			all = append(all, c.slowDeletion(id, from))
		}
	}
	for _, name := range writersOf(phase) {
		all = append(all, c.away(name, from, phase.Last))
	}
	return all
}

// staleInRollout keeps an operator that removes pods from seeing what has come of the first, so it may go on to the next.
func (c chooser) staleInRollout(phase learn.Phase) []Candidate {
	first := slices.IndexFunc(phase.Writes, func(write scenario.Request) bool {
		return write.Resource == object.Pods.Key() && (write.Verb == "delete" || write.Subresource == "eviction")
	})
	if first < 0 {
		return nil
	}
	var all []Candidate
	from := &scenario.Trigger{Request: &phase.Writes[first], Since: phase.After}
	for _, watch := range phase.Watches {
		if watch.Program == from.Request.Program && (watch.Resource == object.Pods.Key() || object.KeepsPods(watch.Resource)) {
			all = append(all, c.ending("stale watch", waveWhole, scenario.Fault{Stale: &watch, From: from}, long))
		}
	}
	return all
}

func writersOf(phase learn.Phase) []string {
	var writers []string
	for _, write := range phase.Writes {
		writers = append(writers, write.Program)
	}
	return restartable(writers)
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
	// Meanwhile the garbage collector acts on that write, which the caches show, and the program goes on from what it had read before.
	if slices.ContainsFunc(phase.Deleted, func(id object.ID) bool { return id.Resource == write.Resource && id.Name == write.Name }) && write.Subresource == "" {
		all = append(all, c.ending("slow reply", waveWrites, scenario.Fault{Hold: &write, Reply: true, From: from}, brief))
	}
	return all
}

// rewindIfItCan restarts an operator after a step with the view of an earlier moment, unless it never takes old data.
func (c chooser) rewindIfItCan(program string, to *scenario.Trigger, step string) []Candidate {
	if !slices.ContainsFunc(c.Rewinds, func(r learn.Rewind) bool { return r.Program == program }) {
		return nil
	}
	return []Candidate{c.rewind(program, to, &scenario.Trigger{Step: step})}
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

// acrossRest ends a fault after the step, and allows for the time that a point of rest before it takes.
func (c chooser) acrossRest(step string) *scenario.Trigger {
	return &scenario.Trigger{Step: step, AtMost: exactly(2*c.patience() + c.plan.RestAfter)}
}

func (c chooser) awayAcrossRest(kind, name string, from *scenario.Trigger, step string) Candidate {
	candidate := c.away(name, from, step)
	candidate.Kind = kind
	candidate.Faults[0].Until = c.acrossRest(step)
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
