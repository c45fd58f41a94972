package fault_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("hold", func() {
	It("keeps a request from the server until it ends, so that a later one overtakes it", func() {
		t := trialtest.Start(demo + "faults: [{hold: {verb: create, name: x, nth: 1}, until: END}]")
		first := inBackground(func() error { return createConfigMap(t, "x") })
		Eventually(t.Misses).Should(ConsistOf("create configmaps/demo/x -> held"))
		Expect(isStored("x")).To(BeFalse())
		Expect(createConfigMap(t, "x")).To(Succeed())
		t.End()
		Eventually(first).Should(Receive(MatchError(apierrors.IsAlreadyExists, "IsAlreadyExists")))
	})

	It("can hold only the reply, while a watch shows what the request did", func() {
		t := trialtest.Start(demo + "faults: [{hold: {verb: create, name: x}, reply: true, until: END}]")
		added := inform(t, false)
		created := inBackground(func() error { return createConfigMap(t, "x") })
		Eventually(added).Should(ContainElement("x"))
		Eventually(t.Misses).Should(ConsistOf("create configmaps/demo/x -> held"))
		Expect(created).NotTo(Receive())
		t.End()
		Eventually(created).Should(Receive(Succeed()))
	})

	It("drops a request whose client has given up", func() {
		t := trialtest.Start(demo + "faults: [{hold: {verb: delete}, until: END}]")
		impatient, giveUp := context.WithCancel(ctx)
		deleted := inBackground(func() error {
			return t.Typed.CoreV1().ConfigMaps("demo").Delete(impatient, "ca", metav1.DeleteOptions{})
		})
		Eventually(t.Misses).Should(HaveLen(1))
		giveUp()
		Eventually(deleted).Should(Receive(MatchError(context.Canceled)))
		Eventually(func() []string { return verbs(t) }).Should(ContainElement("delete"))
		t.End()
		Expect(isStored("ca")).To(BeTrue())
	})
})
