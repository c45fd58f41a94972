package apply_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

func TestApplyWithServers(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "apply")
}

var _ = BeforeSuite(trialtest.StartCluster)

const noControllers = "cluster: {controllers: []}\n"

// created returns those of the names whose objects have been created so far, in that order.
func created(t *trialtest.Trial, names ...string) []string {
	var order []string
	for _, e := range t.Events(trace.Change) {
		if e.Verb == "create" && slices.Contains(names, e.Object.Name) {
			order = append(order, e.Object.Name)
		}
	}
	return order
}

func field(t *trialtest.Trial, object, path string) string {
	GinkgoHelper()
	value, err := t.Kubectl("get", object, "--namespace=default", "--output=jsonpath={"+path+"}")
	Expect(err).NotTo(HaveOccurred(), value)
	return value
}

var _ = Describe("the setup", func() {
	It("is applied so that each object finds what it needs, and no rule refuses it", func() {
		t := trialtest.Start(noControllers + `setup:
  - {apiVersion: v1, kind: ResourceQuota, metadata: {name: quota, namespace: shop}, spec: {hard: {count/widgets.example.com: "0"}}}
  - {apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: shop}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: account, namespace: shop}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - ` + trialtest.WidgetCRD)
		Expect(created(t, "quota", "w", "account", "shop")).To(Equal([]string{"shop", "account", "w", "quota"}))
	})

	It("restores what was saved from another cluster", func() {
		t := trialtest.Start(noControllers + `setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: owner, uid: a, resourceVersion: "7"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: child, uid: b, resourceVersion: "8", ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: a}]}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: orphan, uid: c, resourceVersion: "9", ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: gone, uid: d}]}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
  - {apiVersion: v1, kind: Pod, metadata: {name: done}, spec: {containers: [{name: a, image: a, env: [{name: A}, {name: A}]}]}, status: {phase: Succeeded}}`)
		Expect(field(t, "configmap/child", ".metadata.ownerReferences[0].uid")).To(Equal(field(t, "configmap/owner", ".metadata.uid")))
		Expect(field(t, "configmap/orphan", ".metadata.ownerReferences")).To(BeEmpty())
		Expect(t.Events(trace.Note)).To(ContainElement(HaveField("Message", ContainSubstring("orphan is applied without its owner"))))
		Expect(field(t, "pod/done", ".status.phase")).To(Equal("Succeeded"))
	})
})

var _ = Describe("what a fault keeps back", func() {
	It("takes along what needs it, arrives in its order, and stays away if it was deleted meanwhile", func() {
		t := trialtest.Start(noControllers + `setup:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: inside, namespace: shop}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: deleted, namespace: shop}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: outside}}
steps: [{delete: configmaps/shop/deleted}]
faults: [{late: namespaces/shop, until: END}]`)
		Eventually(t.Events).WithArguments(trace.StepEnd).Should(ConsistOf(HaveField("Failed", false)))
		Expect(created(t, "shop", "inside", "deleted", "outside")).To(Equal([]string{"outside"}))
		t.End()
		Expect(created(t, "shop", "inside", "deleted", "outside")).To(Equal([]string{"outside", "shop", "inside"}))
	})

	It("is written with the fields of an object and of a later patch", func() {
		t := trialtest.Start(noControllers + `setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: one, b: one}}]
steps: [{patch: {object: configmaps/default/c, merge: {data: {b: two}}}}]
faults: [{incomplete: configmaps/default/c, fields: [/data/b], until: END}]`)
		Eventually(t.Events).WithArguments(trace.StepEnd).Should(HaveLen(1))
		Expect(field(t, "configmap/c", ".data")).To(MatchJSON(`{"a": "one"}`))
		t.End()
		Expect(field(t, "configmap/c", ".data")).To(MatchJSON(`{"a": "one", "b": "two"}`))
	})
})

var _ = Describe("a delete step", func() {
	const setup = noControllers + `setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {app: x}, finalizers: [example.com/keep]}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, labels: {app: x}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}
`
	left := func(t *trialtest.Trial) string { return field(t, "configmaps", ".items[*].metadata.name") }

	It("takes what a selector matches, and waits until that is gone", func() {
		t := trialtest.Start(setup + "steps: [{delete: {objects: cm/default, selector: app=x}, wait: true, timeout: 5m}]")
		Eventually(left).WithArguments(t).Should(Equal("a c"))
		Expect(t.Events(trace.StepEnd)).To(BeEmpty())
		Expect(t.Kubectl("patch", "configmap/a", "--namespace=default", "--type=merge", `--patch={"metadata": {"finalizers": null}}`)).Error().NotTo(HaveOccurred())
		Eventually(t.Events).WithArguments(trace.StepEnd).Should(ConsistOf(HaveField("Failed", false)))
	})

	It("takes the objects of a file from the last to the first, and passes over one that is missing", func() {
		file := filepath.Join(GinkgoT().TempDir(), "objects.yaml")
		Expect(os.WriteFile(file, []byte("{apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: a}}, {metadata: {name: b}}, {metadata: {name: none}}, {metadata: {name: c}}]}"), 0o644)).To(Succeed())
		t := trialtest.Start(setup + "steps: [{delete: " + file + "}]")
		Eventually(t.Events).WithArguments(trace.StepEnd).Should(ConsistOf(HaveField("Failed", false)))
		deletions := slices.DeleteFunc(t.Events(trace.Change), func(e trace.Event) bool { return e.Verb != "delete" || e.Object.Resource != "configmaps" })
		Expect(deletions).To(HaveExactElements(HaveField("Object.Name", "c"), HaveField("Object.Name", "b")))
		Expect(left(t)).To(Equal("a"))
	})

	DescribeTable("says why it gives up", func(step, why string) {
		t := trialtest.Start(setup + "steps: [{timeout: 1s, " + step + "}]")
		Eventually(t.Events).WithArguments(trace.StepEnd).Should(ConsistOf(HaveField("Message", HaveSuffix(why))))
	},
		Entry(nil, "delete: cm/default/a, wait: true", "configmaps/default/a is not gone: it has the finalizers example.com/keep"),
		Entry(nil, "delete: {objects: cm/default, selector: app=y}", "there is none of configmaps/default with app=y to delete"))
})

func TestOnlyWhatMayYetBeAcceptedIsTriedAgain(t *testing.T) {
	down := apierrors.NewInternalError(errors.New(`failed calling webhook "a"`))
	for _, c := range []struct {
		refusal error
		patient bool
		tries   int
	}{{down, true, 2}, {down, false, 1}, {apierrors.NewBadRequest("no such field"), true, 1}, {apierrors.NewBadRequest(`admission webhook "a" denied it`), true, 1}} {
		tries := 0
		err := apply.Persist(context.Background(), c.patient, func() error {
			tries++
			if tries > 1 {
				return nil
			}
			return c.refusal
		})
		if tries != c.tries || (err == nil) != (c.tries > 1) {
			t.Errorf("%v was tried %d times, and gives %v", c.refusal, tries, err)
		}
	}
}
