package fault_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("delay", func() {
	It("makes each matching request wait, and no other", func() {
		t := trialtest.Start(demo + "faults: [{delay: {verb: create}, by: 300ms, until: END}]")
		for _, name := range []string{"one", "two"} {
			began := time.Now()
			Expect(createConfigMap(t, name)).To(Succeed())
			Expect(time.Since(began)).To(BeNumerically(">=", 300*time.Millisecond))
		}
		Expect(getConfigMap(t, "one")).To(Succeed())
		t.End()
		Expect(createConfigMap(t, "three")).To(Succeed())
		Expect(t.Misses()).To(Equal([]string{"create configmaps/demo/one -> delayed", "create configmaps/demo/two -> delayed"}))
	})
})
