package expr_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/base/expr"
)

func TestExpr(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "expr")
}

var _ = DescribeTable("an expression that does not hold says what it found", func(source, found string) {
	expression, err := expr.Compile(source, expr.Self)
	Expect(err).NotTo(HaveOccurred())
	self := map[string]any{"spec": map[string]any{"replicas": int64(3)}, "status": map[string]any{"ready": int64(1), "phase": "Pending", "done": false}}
	Expect(expression.Holds(self)).To(BeFalse())
	Expect(expression.Describe(self)).To(Equal(found))
},
	Entry(nil, "self.status.ready == 2", "status.ready is 1, want 2"),
	Entry(nil, "self.status.ready >= self.spec.replicas", "status.ready is 1, want at least 3"),
	Entry(nil, "self.status.revision == 2", "status.revision is not set, want 2"),
	Entry(nil, "self.spec.replicas == 3 && self.status.phase in ['Running']", `status.phase is "Pending", want one of ["Running"]`),
	Entry(nil, "self.status.done", "status.done is false, want true"),
	Entry(nil, "self.status.phase.startsWith('R')", `self.status.phase.startsWith("R") is false: status.phase is "Pending"`),
	Entry(nil, "self.status.conditions.exists(c, c.ok)", "self.status.conditions.exists(c, c.ok) cannot be evaluated: no such key: conditions"))
