package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tardy/tardy/harness/scenario"
)

// IsRest reports whether the step waits for the programs to be at rest.
func IsRest(step scenario.Step) bool { return step.Wait != nil && step.Wait.Rest }

// Rests returns the indices of the steps that wait for rest.
func (p *Plan) Rests() []int {
	var rests []int
	for i, step := range p.Steps {
		if IsRest(step) {
			rests = append(rests, i)
		}
	}
	return rests
}

// StepIndex returns the index of the step with the name, or -1.
func (p *Plan) StepIndex(name string) int {
	return slices.IndexFunc(p.Steps, func(step scenario.Step) bool { return step.Name == name })
}

// HidesStep reports whether a fault lasts until a step after the one at the index, and may begin before it. The programs
// may then never see the cluster as it is at that step.
func (p *Plan) HidesStep(index int) bool {
	return slices.ContainsFunc(p.Faults, func(f scenario.Fault) bool {
		return f.Until != nil && p.StepIndex(f.Until.Step) >= index && (f.From == nil || p.StepIndex(f.From.Step) < index)
	})
}

// The judges that compare a trial with clean runs. They are off unless a scenario, or explore, turns them on.
const (
	SameEnd = "same-end"
	NoHarm  = "no-harm"
)

// NeedsCleanRuns reports whether same-end or no-harm is on.
func (p *Plan) NeedsCleanRuns() bool { return p.Judges[SameEnd] || p.Judges[NoHarm] }

// WithoutComparing turns same-end and no-harm off.
func (p *Plan) WithoutComparing() {
	delete(p.Judges, SameEnd)
	delete(p.Judges, NoHarm)
}

// WithSteps returns the plan with more steps after its own. Each gets the default timeout, and a name that is not taken.
func (p *Plan) WithSteps(steps ...scenario.Step) *Plan {
	return p.retimed(func(p *Plan) {
		for _, step := range steps {
			step.Timeout = cmp.Or(step.Timeout, StepTimeout)
			for name, n := step.Name, 2; p.StepIndex(step.Name) >= 0 || p.Roles()[step.Name] != ""; n++ {
				step.Name = fmt.Sprintf("%s-%d", name, n)
			}
			p.Steps = append(p.Steps, step)
		}
	})
}
