package plan

import (
	"slices"
	"time"

	"github.com/tardy/tardy/harness/scenario"
)

// TestTimeout is the default limit on a test step, and is go test's own.
const TestTimeout = 10 * time.Minute

func defaultTimeoutOf(step scenario.Step) time.Duration {
	if step.IsTest() {
		return TestTimeout
	}
	return StepTimeout
}

// Tests returns the indices of the test steps.
func (p *Plan) Tests() []int {
	var tests []int
	for i, step := range p.Steps {
		if step.IsTest() {
			tests = append(tests, i)
		}
	}
	return tests
}

// WithOneTest returns the plan up to the test step at the index, without any other, and with only that test of it. What the
// scenario expects is about the end of the whole suite.
func (p *Plan) WithOneTest(index int, name string) *Plan {
	return p.retimed(func(p *Plan) {
		p.Steps[index].Only = name
		step := p.Steps[index]
		p.Steps = append(slices.DeleteFunc(p.Steps[:index], scenario.Step.IsTest), step)
		p.Expect = nil
	})
}
