package strategy

import (
	"time"

	"github.com/tardy/tardy/harness/scenario"
)

// last is long enough for the other workloads to be up, and to have asked for this one.
const last = 4 * time.Second

func lateWorkloads(c chooser) []Candidate {
	var all []Candidate
	for _, w := range c.Workloads {
		all = append(all, c.ending("workload started last", waveWhole, scenario.Fault{Late: &scenario.Target{Object: w.ID.Spelled()}}, last))
	}
	return all
}

func killedWorkloads(c chooser) []Candidate {
	var all []Candidate
	for _, w := range c.Workloads {
		all = append(all, Candidate{Kind: "killed workload", Wave: waveListed, Faults: []scenario.Fault{{Kill: w.Name}}, DefaultRecovery: true})
	}
	return all
}
