package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("rewind", func() {
	var t *trialtest.Trial

	// The moment is after the create of early. After it, late is created and ca is deleted.
	BeforeEach(func() {
		t = trialtest.Start(demo + "faults: [{rewind: client, to: {response: {verb: create, resource: cm, name: early}}, from: BEGIN, until: END}]")
		Expect(createConfigMap(t, "early")).To(Succeed())
		Expect(createConfigMap(t, "late")).To(Succeed())
		Expect(t.Typed.CoreV1().ConfigMaps("demo").Delete(ctx, "ca", metav1.DeleteOptions{})).To(Succeed())
		t.Begin()
		Eventually(func() []trace.Event { return t.Events(trace.FaultStep) }).Should(HaveLen(1))
		Eventually(func() []trace.Event { return t.Events(trace.Exit) }).Should(ConsistOf(HaveField("Signal", "SIGKILL")))
	})

	const ours = "metadata.name!=kube-root-ca.crt"
	listed := func(options metav1.ListOptions) (names []string) {
		GinkgoHelper()
		options.FieldSelector = ours
		found, err := t.Typed.CoreV1().ConfigMaps("demo").List(ctx, options)
		Expect(err).NotTo(HaveOccurred())
		for _, item := range found.Items {
			names = append(names, item.Name)
		}
		return names
	}

	It("shows the past only to a request that allows it, and misses only where that differs", func() {
		Expect(inform(t, true)()).To(ConsistOf("early", "late"))
		Expect(listed(list)).To(Equal([]string{"early", "late"}))
		Expect(getConfigMap(t, "ca")).To(beNotFound())
		Expect(t.Typed.CoreV1().Secrets("demo").List(ctx, metav1.ListOptions{ResourceVersion: "0"})).Error().NotTo(HaveOccurred())
		Expect(t.Misses()).To(BeEmpty())
		Expect(listed(metav1.ListOptions{ResourceVersion: "0", Limit: 1})).To(Equal([]string{"ca", "early"}))
		Expect(t.Misses()).To(HaveLen(1))
		t.End()
		Eventually(listed).WithArguments(metav1.ListOptions{ResourceVersion: "0"}).Should(Equal([]string{"early", "late"}))
	})

	It("keeps an informer that lists in the past until it ends", func() {
		added := inform(t, false)
		Eventually(t.Misses).Should(HaveLen(3))
		Consistently(added).Should(ConsistOf("ca", "early"))
		t.End()
		Eventually(added).Should(ConsistOf("ca", "early", "late"))
	})

	It("begins a watch from any version there, and then catches up in order", func() {
		options := metav1.ListOptions{ResourceVersion: "0", FieldSelector: ours}
		plain, err := t.Typed.CoreV1().ConfigMaps("demo").Watch(ctx, options)
		Expect(err).NotTo(HaveOccurred())
		options.SendInitialEvents, options.ResourceVersionMatch = new(true), metav1.ResourceVersionMatchNotOlderThan
		streamed, err := t.Typed.CoreV1().ConfigMaps("demo").Watch(ctx, options)
		Expect(err).NotTo(HaveOccurred())
		next := func(w watch.Interface, count int) (events []string) {
			for range count {
				event := <-w.ResultChan()
				events = append(events, string(event.Type)+" "+event.Object.(*corev1.ConfigMap).Name)
			}
			return events
		}
		Expect(next(plain, 2)).To(Equal([]string{"ADDED ca", "ADDED early"}))
		Expect(next(streamed, 3)).To(Equal([]string{"ADDED ca", "ADDED early", "BOOKMARK "}))
		Eventually(t.Misses).Should(HaveLen(6))
		Expect(plain.ResultChan()).NotTo(Receive())
		t.End()
		Expect([][]string{next(plain, 2), next(streamed, 2)}).To(HaveEach(Equal([]string{"ADDED late", "DELETED ca"})))
	})
})

var _ = It("rewind lets the view of custom resources catch up after the rest", func() {
	t := trialtest.Start(demo + "  - " + trialtest.WidgetCRD + "\n  - {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}\n" +
		"faults: [{rewind: client, to: {response: {verb: create, resource: cm, name: early}}, from: BEGIN, until: END}]")
	Expect(createConfigMap(t, "early")).To(Succeed())
	Expect(t.Kubectl("delete", "widget", "w")).To(ContainSubstring("deleted"))
	Expect(createConfigMap(t, "late")).To(Succeed())
	t.Begin()
	Eventually(func() []trace.Event { return t.Events(trace.FaultStep) }).Should(HaveLen(1))
	added := inform(t, false)
	custom, err := t.Dynamic.Resource(widgets).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
	Expect(err).NotTo(HaveOccurred())
	Eventually(custom.ResultChan()).Should(Receive(HaveField("Type", watch.Added)))
	Eventually(t.Misses).Should(ContainElements(ContainSubstring("w was deleted"), ContainSubstring("late was added")))
	ended := inBackground(func() error { defer GinkgoRecover(); t.End(); return nil })
	Expect(<-custom.ResultChan()).To(HaveField("Type", watch.Deleted))
	Expect(added()).To(ContainElement("late"))
	Eventually(ended).Should(Receive())
})
