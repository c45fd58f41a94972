package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("kubeconfig", func() {
	DescribeTable("makes kubectl fail as it does with such a file, until it is mended", func(broken, message string) {
		t := trialtest.Start("faults: [{kubeconfig: {program: user, broken: " + broken + `}, until: END}]
operators:
  - name: user
    run: "kubectl get --raw /api; echo status $?; until [ -e again ]; do sleep 0.01; done; kubectl get --raw /api; exec sleep 600"
`)
		lines := func() []trace.Event { return t.Events(trace.Log) }
		Eventually(lines).Should(ContainElement(HaveField("Message", "status 1")))
		Expect(lines()).To(ContainElement(HaveField("Message", MatchRegexp(message))))
		t.End()
		t.Touch("again")
		Eventually(lines).Should(ContainElement(HaveField("Message", ContainSubstring("APIVersions"))))
	},
		Entry(nil, "missing", `connection to the server 127.0.0.1:\d{5} was refused`),
		Entry(nil, "malformed-ca", "unable to load root certificates"),
		Entry(nil, "wrong-ca", "certificate signed by unknown authority"),
		Entry(nil, "unauthorized", "You must be logged in to the server"))
})
