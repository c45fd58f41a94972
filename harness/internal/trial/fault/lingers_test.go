package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("lingers", func() {
	It("keeps an object that a program makes and deletes, and no other, until it ends", func() {
		t := trialtest.Start(demo + "faults: [{lingers: configmaps/demo/new-*, until: END}]")
		maps := t.Typed.CoreV1().ConfigMaps("demo")
		Expect(createConfigMap(t, "new-1")).To(Succeed())
		Expect(maps.Delete(ctx, "new-1", metav1.DeleteOptions{})).To(Succeed())
		Expect(maps.Delete(ctx, "ca", metav1.DeleteOptions{})).To(Succeed())
		Expect(getConfigMap(t, "ca")).To(beNotFound())
		Expect(t.Misses()).To(BeEmpty())
		Expect(maps.Get(ctx, "new-1", get)).To(HaveField("DeletionTimestamp", Not(BeNil())))
		Expect(createConfigMap(t, "new-1")).To(MatchError(ContainSubstring("object is being deleted")))
		Expect(t.Misses()).To(ConsistOf(HaveSuffix("is still terminating"), ContainSubstring("-> 409")))
		t.End()
		Expect(createConfigMap(t, "new-1")).To(Succeed())
	})

	It("keeps what a step deletes right after applying it, which a watch misses", func() {
		t := trialtest.Start(demo + `steps:
  - wait: BEGIN
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: brief}}
  - delete: configmaps/demo/brief
faults: [{lingers: configmaps/demo/brief, until: END}]`)
		inform(t, false)
		t.Touch("begin")
		Eventually(t.Misses).Should(ConsistOf("watch configmaps/demo -> configmaps/demo/brief is still terminating"))
		Expect(isStored("brief")).To(BeTrue())
		t.End()
		Expect(isStored("brief")).To(BeFalse())
	})

	It("has a terminating namespace refuse what is new in it", func() {
		t := trialtest.Start(demo + "faults: [{lingers: namespaces/demo, until: END}]")
		Expect(t.Typed.CoreV1().Namespaces().Delete(ctx, "demo", metav1.DeleteOptions{})).To(Succeed())
		// Admission learns of the deletion through a cache.
		Eventually(func() error { return createConfigMap(t, "new") }).Should(MatchError(ContainSubstring("being terminated")))
		Expect(t.Events(trace.Miss)).To(ConsistOf(HaveField("ByName", true)))
	})

	It("leaves no trace on an object that nobody has deleted", func() {
		t := trialtest.Start(demo + "faults: [{lingers: configmaps/demo/ca, until: END}]")
		Expect(t.Typed.CoreV1().ConfigMaps("demo").Get(ctx, "ca", get)).To(HaveField("Finalizers", HaveLen(1)))
		t.End()
		Expect(t.Typed.CoreV1().ConfigMaps("demo").Get(ctx, "ca", get)).To(HaveField("Finalizers", BeEmpty()))
		Expect(t.Misses()).To(BeEmpty())
	})
})
