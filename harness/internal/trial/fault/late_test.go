package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("late", func() {
	It("keeps an object of the setup from every kind of client, until it arrives", func() {
		t := trialtest.Start(demo + "faults: [{late: cm/demo/ca, until: END}]")
		Expect(getConfigMap(t, "ca")).To(And(beNotFound(), MatchError(`configmaps "ca" not found`)))
		Expect(t.Dynamic.Resource(configMaps).Namespace("demo").Get(ctx, "ca", get)).Error().To(beNotFound())
		Expect(t.KubectlError("get", "cm", "ca", "-n", "demo")).To(ContainSubstring(`Error from server (NotFound): configmaps "ca" not found`))
		Expect(isStored("ca")).To(BeFalse())
		Expect(t.Misses()).To(And(HaveLen(3), HaveEach("get configmaps/demo/ca -> 404")))
		t.End()
		Expect(getConfigMap(t, "ca")).To(Succeed())
	})

	It("is not missed by requests that would not have shown the object", func() {
		t := trialtest.Start(demo + "faults: [{late: cm/demo/ca, until: END}]")
		Expect(getConfigMap(t, "other")).To(beNotFound())
		Expect(t.Typed.CoreV1().ConfigMaps("default").List(ctx, list)).Error().To(Succeed())
		Expect(t.Typed.CoreV1().ConfigMaps("demo").List(ctx, metav1.ListOptions{LabelSelector: "role=other"})).Error().To(Succeed())
		Expect(t.Misses()).To(BeEmpty())
		Expect(t.Typed.CoreV1().ConfigMaps("").List(ctx, metav1.ListOptions{LabelSelector: "role=ca"})).To(HaveField("Items", BeEmpty()))
		Expect(t.Misses()).To(HaveLen(1))
	})

	DescribeTable("is missed once by an informer", func(streaming bool) {
		t := trialtest.Start(demo + "faults: [{late: cm/demo/ca, until: END}]")
		added := inform(t, streaming)
		Expect(added()).To(BeEmpty())
		t.End()
		Eventually(added).Should(Equal([]string{"ca"}))
		Expect(t.Misses()).To(HaveLen(1))
	}, bothInformers)

	It("makes a namespace absent as the server shows that, and takes its contents along", func() {
		t := trialtest.Start(demo + "faults: [{late: ns/demo, until: END}]")
		Expect(createConfigMap(t, "new")).To(And(beNotFound(), MatchError(`namespaces "demo" not found`)))
		Expect(getConfigMap(t, "ca")).To(MatchError(`configmaps "ca" not found`))
		Expect(t.Typed.CoreV1().ConfigMaps("demo").List(ctx, list)).To(HaveField("Items", BeEmpty()))
		Expect(t.Misses()).To(HaveLen(3))
		t.End()
		Expect(getConfigMap(t, "ca")).To(Succeed())
	})

	It("makes a CRD absent from discovery, and takes its objects along", func() {
		t := trialtest.Start("setup: [" + trialtest.WidgetCRD + ", {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}]\n" +
			"faults: [{late: crd/widgets.example.com, until: END}]")
		Expect(t.KubectlError("get", "widgets")).To(ContainSubstring(`the server doesn't have a resource type "widgets"`))
		Expect(t.Dynamic.Resource(widgets).List(ctx, list)).Error().To(beNotFound())
		Expect(t.Misses()).To(ContainElement("list widgets -> 404"))
		t.End()
		Expect(t.Kubectl("get", "wd", "-o", "name")).To(Equal("widget.example.com/w\n"))
	})

	It("holds a program's create", func() {
		t := trialtest.Start(demo + "faults: [{late: cm/demo/new, until: END}]")
		created := inBackground(func() error { return createConfigMap(t, "new") })
		Eventually(t.Misses).Should(ConsistOf("create configmaps/demo/new -> held"))
		Expect(createConfigMap(t, "other")).To(Succeed())
		Expect(created).NotTo(Receive())
		Expect(isStored("new")).To(BeFalse())
		t.End()
		Eventually(created).Should(Receive(Succeed()))
	})

	It("holds the create of an object whose name the server will make up", func() {
		t := trialtest.Start(demo + "faults: [{late: cm/demo/job-*, until: END}]")
		generate := func(prefix string) error {
			_, err := t.Typed.CoreV1().ConfigMaps("demo").Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: prefix}}, metav1.CreateOptions{})
			return err
		}
		created := inBackground(func() error { return generate("job-") })
		Eventually(t.Misses).Should(ConsistOf("create configmaps/demo -> held"))
		Expect(generate("other-")).To(Succeed())
		Expect(created).NotTo(Receive())
		t.End()
		Eventually(created).Should(Receive(Succeed()))
	})

	It("keeps back the controller manager's root CA in one namespace and no other", func() {
		t := trialtest.Start(demo + "faults: [{late: cm/demo/kube-root-ca.crt, until: END}]")
		Expect(t.Kubectl("create", "namespace", "second")).Error().To(Succeed())
		Expect(t.Kubectl("wait", "--for=create", "cm/kube-root-ca.crt", "-n", "second", "--timeout=2m")).Error().To(Succeed())
		Expect(t.Misses()).To(BeEmpty())
		Expect(getConfigMap(t, "kube-root-ca.crt")).To(beNotFound())
		t.End()
		Expect(t.Typed.CoreV1().ConfigMaps("demo").Get(ctx, "kube-root-ca.crt", get)).To(HaveField("Data", HaveKeyWithValue("ca.crt", string(t.Config.CAData))))
	})

	It("has the server refuse pods while the default ServiceAccount is late", func() {
		t := trialtest.Start(demo + "faults: [{late: sa/demo/default, until: END}]")
		Expect(t.KubectlError("run", "p", "--image=p", "-n", "demo")).To(ContainSubstring(`serviceaccount "default" not found`))
		Expect(t.Misses()).To(ConsistOf(HavePrefix("create pods/demo/p -> 403")))
	})

	It("keeps a pod from starting without its volume", func() {
		t := trialtest.Start(demo + `  - {apiVersion: v1, kind: Pod, metadata: {namespace: demo, name: p},
     spec: {containers: [{name: c, image: c, volumeMounts: [{name: ca, mountPath: /ca}]}], volumes: [{name: ca, configMap: {name: ca}}]}}
faults: [{late: cm/demo/ca, until: END}]`)
		pod := func() (*corev1.Pod, error) { return t.Typed.CoreV1().Pods("demo").Get(ctx, "p", get) }
		Eventually(pod).Should(HaveField("Status.ContainerStatuses", ConsistOf(HaveField("State.Waiting.Reason", "ContainerCreating"))))
		Expect(t.Misses()).To(ConsistOf("pods/demo/p cannot start without configmaps/demo/ca"))
		t.End()
		Eventually(pod).Should(HaveField("Status.Phase", corev1.PodRunning))
	})

	It("puts off an apply step's object, lets the steps go on, and counts the watch that was waiting", func() {
		t := trialtest.Start(demo + `steps:
  - wait: {file: go}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: a, labels: {late: "yes"}}}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: b}}
faults: [{late: {objects: cm/demo, selector: late}, until: END}]`)
		added := inform(t, true)
		t.Touch("go")
		Eventually(added).Should(Equal([]string{"ca", "b"}))
		Expect(t.Misses()).To(ConsistOf(HaveSuffix("no event for configmaps/demo/a")))
		t.End()
		Eventually(added).Should(Equal([]string{"ca", "b", "a"}))
	})

	It("combines: an object stays late after its late namespace has come, and a rejection comes before the 404", func() {
		t := trialtest.Start(demo + `faults:
  - {reject: {verb: get, name: ca}, code: 403}
  - {late: ns/demo, until: {missed: 1}}
  - {late: cm/demo/ca, until: END}`)
		Expect(getConfigMap(t, "ca")).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
		Expect(createConfigMap(t, "new")).To(beNotFound())
		Expect(createConfigMap(t, "new")).To(Succeed())
		Expect(getConfigMap(t, "ca")).To(beNotFound())
		t.End()
		Expect(getConfigMap(t, "ca")).To(Succeed())
	})
})
