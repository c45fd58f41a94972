package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("expire", func() {
	const keys = demo + "faults: [{expire: {resource: cm}, from: BEGIN, until: {missed: 1}}]"

	DescribeTable("ends a watch with an ERROR event of code 410", func(open func(*trialtest.Trial, metav1.ListOptions) (watch.Interface, error)) {
		t := trialtest.Start(keys)
		w, err := open(t, metav1.ListOptions{FieldSelector: "metadata.name=ca"})
		Expect(err).NotTo(HaveOccurred())
		Expect((<-w.ResultChan()).Type).To(Equal(watch.Added))
		t.Begin()
		last := <-w.ResultChan()
		Expect(last.Type).To(Equal(watch.Error))
		Expect(apierrors.FromObject(last.Object)).To(And(MatchError(apierrors.IsResourceExpired, "IsResourceExpired"), HaveField("ErrStatus.Code", BeEquivalentTo(410))))
		Eventually(w.ResultChan()).Should(BeClosed())
	}, Entry("in protobuf", func(t *trialtest.Trial, options metav1.ListOptions) (watch.Interface, error) {
		return t.Typed.CoreV1().ConfigMaps("demo").Watch(ctx, options)
	}), Entry("in JSON", func(t *trialtest.Trial, options metav1.ListOptions) (watch.Interface, error) {
		return t.Dynamic.Resource(configMaps).Namespace("demo").Watch(ctx, options)
	}))

	DescribeTable("makes an informer start over", func(streaming bool) {
		t := trialtest.Start(keys)
		added := inform(t, streaming)
		t.Begin()
		Eventually(t.Misses).Should(ConsistOf(HaveSuffix("-> 410")))
		Expect(createConfigMap(t, "x")).To(Succeed())
		Eventually(added).Should(Equal([]string{"ca", "x"}))
	}, bothInformers)
})
