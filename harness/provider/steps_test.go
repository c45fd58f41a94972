package provider

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/scenario"
)

func TestOnlyAFaultThatCanEndWaitsForTheTestToEndIt(t *testing.T) {
	taken := (&faults{}).takeOver([]scenario.Fault{{Name: "a", Silent: "op"}, {Name: "b", Pause: "op"}}, t.TempDir())
	NewWithT(t).Expect(taken).To(HaveExactElements(HaveField("Until", BeNil()), HaveField("Until", Not(BeNil()))))
}
