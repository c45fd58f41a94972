package fault_test

import (
	"errors"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("stale", func() {
	const keys = demo + "faults: [{stale: {program: client, resource: cm}, until: END}]"

	DescribeTable("falls behind while reads stay fresh, then catches up in order, for an informer", func(streaming bool) {
		t := trialtest.Start(keys)
		added := inform(t, streaming)
		for _, name := range []string{"z", "a", "m"} {
			Expect(createConfigMap(t, name)).To(Succeed())
		}
		Eventually(t.Misses).Should(HaveLen(3))
		Expect(getConfigMap(t, "m")).To(Succeed())
		Consistently(added).Should(Equal([]string{"ca"}))
		t.End()
		Eventually(added).Should(Equal([]string{"ca", "z", "a", "m"}))
	}, bothInformers)

	It("holds JSON and protobuf watches alike, however far they fall behind", func() {
		t := trialtest.Start(keys)
		listed, err := t.Typed.CoreV1().ConfigMaps("demo").List(ctx, list)
		Expect(err).NotTo(HaveOccurred())
		from := metav1.ListOptions{ResourceVersion: listed.ResourceVersion}
		inProtobuf, protobufErr := t.Typed.CoreV1().ConfigMaps("demo").Watch(ctx, from)
		inJSON, jsonErr := t.Dynamic.Resource(configMaps).Namespace("demo").Watch(ctx, from)
		Expect(errors.Join(protobufErr, jsonErr)).To(Succeed())
		const count = 200
		for i := range count {
			Expect(createConfigMap(t, fmt.Sprint("c", i))).To(Succeed())
		}
		Eventually(t.Misses).Should(HaveLen(2 * count))
		Expect([]<-chan watch.Event{inProtobuf.ResultChan(), inJSON.ResultChan()}).To(HaveEach(Not(Receive())))
		t.End()
		for i := range count {
			for _, w := range []watch.Interface{inProtobuf, inJSON} {
				Expect(meta.Accessor((<-w.ResultChan()).Object)).To(HaveField("GetName()", fmt.Sprint("c", i)))
			}
		}
	})
})
