package plan

import (
	"path/filepath"
	"slices"

	"github.com/tardy/tardy/harness/scenario"
)

// Derive returns a changed copy of the plan, with the defaults and draws of what the change added.
func (p *Plan) Derive(change func(*Plan)) *Plan {
	derived := p.with(clone(p.Scenario))
	change(derived)
	derived.Scenario = clone(derived.Scenario)
	for i := range derived.Faults {
		fillFault(&derived.Faults[i])
	}
	derived.draw()
	return derived
}

// Readable returns the plan as a person would write it: without the defaults that it spells out.
func (p *Plan) Readable() scenario.Scenario {
	s := p.withoutSecrets()
	defaults := Plan{Scenario: scenario.Scenario{Operators: clone(p.Scenario).Operators, Images: p.Images, Clock: p.Clock, RestAfter: p.RestAfter}}
	for _, i := range p.Tests() {
		defaults.Steps = append(defaults.Steps, p.Steps[i]) // the default timeout grows by theirs
	}
	s.Digests = nil
	_ = defaults.fillDefaults() // which fails only for a version, and it has none
	if filepath.IsAbs(s.Dir) {
		s.Dir = p.Path(".") // outside a repository, so that a copy of the project runs its own programs
	}
	omit(&s.Cluster.Type, scenario.Embedded)
	omit(&s.Cluster.Kubernetes, defaults.Cluster.Kubernetes)
	omit(&s.Timeout, defaults.Timeout)
	omit(&s.ExplainWithin, defaults.ExplainWithin)
	if slices.Equal(*s.Cluster.Controllers, *defaults.Cluster.Controllers) {
		s.Cluster.Controllers = nil
	}
	if *s.Cluster.Kubelet {
		s.Cluster.Kubelet = nil
	}
	if *s.Settle == *defaults.Settle {
		s.Settle = nil
	}
	(&Plan{Scenario: s}).EachStep(func(_ string, step *scenario.Step) { omit(&step.Timeout, defaultTimeoutOf(*step)) })
	for i := range s.Steps {
		name := s.Steps[i].Name
		s.Steps[i].Name = ""
		if s.StepName(i) != name {
			s.Steps[i].Name = name
		}
	}
	for _, fault := range s.Faults {
		if fault.Until != nil {
			omit(&fault.Until.AtMost, defaultAtMost)
		}
	}
	return s
}

func omit[T comparable](value *T, byDefault T) {
	var zero T
	if *value == byDefault {
		*value = zero
	}
}

// FixedPorts reports whether an operator serves on a port that is written out, so that only one trial can run at a time.
func FixedPorts(s *scenario.Scenario) bool {
	return slices.ContainsFunc(s.Operators, func(operator scenario.Operator) bool {
		return operator.Workload == "" && slices.ContainsFunc(operator.Serves, func(serve scenario.Serve) bool { return !placeholder.MatchString(serve.Port) })
	})
}
