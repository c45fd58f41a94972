package e2e_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness"
)

var _ = Describe("a fault in the pods' network", Ordered, ContinueOnFailure, func() {
	var o outcome

	BeforeAll(func() {
		needsContainers()
		o = run(root, "e2e/testdata/network/faults.yaml", "--seed", "1")
	})

	DescribeTable("is missed by the container that runs into it, which gets through afterwards", func(scenario, miss, said string) {
		t := o.trial(scenario)
		Expect(t.Verdict).To(Equal(harness.Pass), t.Story())
		Expect(t.Timeline).To(ContainElement(HaveField("Text", HavePrefix("client/call: "+miss))))
		Expect(t.Explained).To(ContainElement(HaveField("Message", ContainSubstring(said))))
		Expect(o.file(scenario, "client_call.log")).To(MatchRegexp("(?s)" + said + `.* is web\n$`))
	},
		Entry(nil, "unreachable", "connect to services/default/web -> refused", "connect: connection refused"),
		Entry(nil, "dns-down", "look up web.default.svc.cluster.local -> SERVFAIL", "server misbehaving"),
		Entry(nil, "dns-hangs", "look up web.default.svc.cluster.local -> no answer", "i/o timeout"),
		Entry(nil, "late-name", "look up web.default.svc.cluster.local -> no such host", "no such host"),
	)
})
