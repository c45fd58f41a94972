package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("reorder", func() {
	DescribeTable("shows the objects one by one, in the plan's order, to an informer", func(streaming bool) {
		t := trialtest.Start(demo + `  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: a}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: b}}
faults: [{reorder: [cm/demo/b, cm/demo/ca, cm/demo/a], ordered: true, gap: 10ms, until: END}]`)
		added := inform(t, streaming)
		Expect(added()).To(BeEmpty())
		t.End()
		Eventually(added).Should(Equal([]string{"b", "ca", "a"}))
	}, bothInformers)
})
