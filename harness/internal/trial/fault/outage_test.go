package fault_test

import (
	"net/url"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("outage", func() {
	It("cuts the program's connections and refuses new ones, until it ends", func() {
		t := trialtest.Start(demo + "faults: [{outage: client, from: BEGIN, until: END}]")
		w, err := t.Typed.CoreV1().Secrets("demo").Watch(ctx, list)
		Expect(err).NotTo(HaveOccurred())
		t.Begin()
		Eventually(w.ResultChan()).Should(BeClosed())
		Expect(getConfigMap(t, "ca")).To(MatchError(syscall.ECONNREFUSED))
		Expect(t.KubectlError("get", "cm")).To(ContainSubstring("was refused"))
		Expect(t.Misses()).To(ConsistOf("its connections are cut"))
		t.End()
		Expect(getConfigMap(t, "ca")).To(Succeed())
	})

	It("is missed by a program that had no connection when it began", func() {
		t := trialtest.Start(demo + "faults: [{outage: client, until: never}]")
		Expect(t.Misses()).To(BeEmpty())
		Expect(createConfigMap(t, "x")).To(BeAssignableToTypeOf(&url.Error{}))
		Expect(t.Misses()).To(ConsistOf("its connection is reset"))
	})
})
