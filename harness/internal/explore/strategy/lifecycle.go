package strategy

import (
	"time"

	"github.com/tardy/tardy/harness/scenario"
)

// slowDeletions last for long, since even an idle cluster takes 5 s over a namespace.
func slowDeletions(c chooser) []Candidate {
	var all []Candidate
	for _, id := range c.Deleted {
		candidate := c.ending("slow deletion", waveListed, scenario.Fault{Lingers: id.Spelled()}, long)
		candidate.Stretch, candidate.DefaultRecovery = long, true
		all = append(all, candidate)
	}
	return all
}

// rewinds restart an operator once it has had time for its work.
func rewinds(c chooser) []Candidate {
	var all []Candidate
	for _, moment := range c.Rewinds {
		f := scenario.Fault{Rewind: moment.Program, To: &scenario.Trigger{Request: &moment.Write}, From: &scenario.Trigger{Response: &moment.Write}}
		if moment.Step != "" {
			f.To, f.From = &scenario.Trigger{Step: moment.Step}, &scenario.Trigger{Step: c.plan.Steps[len(c.plan.Steps)-1].Name}
		}
		f.From.Then = exactly(2 * brief)
		// A leader may fill its caches at once, but acts on them only when the Lease of the run before has run out.
		var toLead time.Duration
		for _, leader := range c.Leaders {
			if leader.Program == moment.Program {
				toLead = max(toLead, 2*leader.Lease)
			}
		}
		candidate := c.ending("restart with an old view", waveRare, f, 2*brief+toLead)
		candidate.Faults[0].Until.AtMost = exactly(c.patience() + toLead)
		candidate.Stretch, candidate.DefaultRecovery = c.patience()+2*toLead, true
		if toLead > 0 {
			candidate.Wave = waveLong
		}
		all = append(all, candidate)
	}
	return all
}
