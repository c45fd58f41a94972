package spec_test

import (
	"context"
	"fmt"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/scenario"
	"github.com/tardy/tardy/harness/spec"
)

// One line in a Ginkgo suite makes a spec of each scenario in a folder.
func ExampleScenarios() {
	_ = spec.Scenarios("../scenarios", spec.Set("build", "fixed"))
}

// What an envtest suite does with its rest.Config moves into an operator.
func ExampleRun() {
	It("copes with a late CA", func(ctx SpecContext) {
		trial := spec.Run(ctx, scenario.Scenario{
			Setup:     []scenario.Manifest{{Path: "../config/crd/bases"}, {Path: "testdata/ca.yaml"}},
			Operators: []scenario.Operator{spec.Operator("manager", copier(true))},
			Faults:    []scenario.Fault{{Late: &scenario.Target{Object: "configmaps/default/ca"}}},
			Expect:    []scenario.Expectation{{Check: scenario.Check{Object: "configmaps/default/copy"}}},
		})
		Expect(trial).To(And(spec.Converge(), spec.Explain("configmaps/default/ca")))
	})
}

// The matchers take any trial, such as one that the package harness ran.
func ExampleFailBy() {
	out, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(out)
	result, err := harness.Run(context.Background(), harness.Options{
		Paths: []string{"../../scenarios/examples/late-namespace.yaml"}, Set: map[string]string{"build": "flawed"}, Out: out,
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(spec.FailBy("converges").Match(result.Trials[0]))
	// Output: true <nil>
}
