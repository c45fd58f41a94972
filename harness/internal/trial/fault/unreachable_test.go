package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("unreachable", func() {
	It("refuses the API server's calls of the Service until it ends", func() {
		t, calls := serveWebhook("Fail", "[{unreachable: demo/hook, until: END}]")
		Expect(createConfigMap(t, "during")).To(MatchError(ContainSubstring("connection refused")))
		Expect(t.Misses()).To(ConsistOf("create configmaps/demo/during -> 500"))
		t.End()
		Expect(createConfigMap(t, "after")).To(Succeed())
		Expect(calls.Load()).To(BeEquivalentTo(1))
	})

	It("leaves other Services alone", func() {
		t, _ := serveWebhook("Fail", "[{unreachable: demo/other, until: END}]")
		Expect(createConfigMap(t, "during")).To(Succeed())
		Expect(t.Misses()).To(BeEmpty())
	})
})
