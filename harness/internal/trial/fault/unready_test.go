package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("unready", func() {
	It("leaves a Deployment's pods Running and not Ready, and so the Deployment unavailable", func() {
		t := trialtest.Start(demo + "faults: [{unready: {objects: pods/demo, selector: app=web}, until: END}]")
		for _, name := range []string{"web", "other"} {
			Expect(t.Kubectl("create", "deployment", name, "--image=i", "-n", "demo")).Error().To(Succeed())
		}
		Expect(t.Kubectl("rollout", "status", "deployment/other", "-n", "demo")).Error().To(Succeed())
		Expect(t.Misses()).To(BeEmpty())
		Eventually(func() (string, error) { return t.Kubectl("get", "pods", "-l", "app=web", "-n", "demo") }).Should(MatchRegexp(`0/1 +Running`))
		Expect(t.Typed.AppsV1().Deployments("demo").Get(ctx, "web", get)).To(HaveField("Status.AvailableReplicas", BeZero()))
		Expect(t.Misses()).To(ContainElement(MatchRegexp(`get deployments/demo/web -> pods/demo/web-.* is not Ready`)))
		t.End()
		Expect(t.Kubectl("get", "pods", "-l", "app=web", "-n", "demo")).To(MatchRegexp(`1/1 +Running`))
	})

	It("is not missed by a reply that does not show the stage yet", func() {
		t := trialtest.Start(demo + `  - {apiVersion: v1, kind: Pod, metadata: {namespace: demo, name: web}, spec: {containers: [{name: main, image: i}]}}
faults: [{unready: pods/demo/web, at: pulling, until: never}, {incomplete: pods/demo/web, fields: [/status/startTime], until: END}]`)
		field := func(path string) (string, error) {
			return t.Kubectl("get", "pod/web", "-n", "demo", "-o", "jsonpath={"+path+"}")
		}
		Eventually(field).WithArguments(".spec.nodeName").ShouldNot(BeEmpty())
		Expect(field(".status.startTime")).To(BeEmpty())
		Expect(t.Misses()).NotTo(ContainElement(HaveSuffix("is at pulling")))
		t.End()
		Eventually(field).WithArguments(".status.startTime").ShouldNot(BeEmpty())
		Expect(t.Misses()).To(ContainElement(HaveSuffix("is at pulling")))
	})
})

var _ = DescribeTable("unready keeps a pod at a stage", func(stage, shown, reasons string) {
	t := trialtest.Start(demo + `  - {apiVersion: v1, kind: Pod, metadata: {namespace: demo, name: web},
     spec: {initContainers: [{name: fetch, image: i}, {name: unpack, image: i}], containers: [{name: main, image: i}]}}
faults: [{unready: pods/demo/web, at: ` + stage + ", until: END}]")
	row := func() (string, error) { return t.Kubectl("get", "pod/web", "-n", "demo") }
	Eventually(func() (string, error) {
		return t.Kubectl("get", "pod/web", "-n", "demo", "-o", `jsonpath={.status.conditions[?(@.status=="False")].reason} {.status.initContainerStatuses[*].state.*.reason}`)
	}).Should(Equal(reasons))
	Expect(row()).To(ContainSubstring(shown))
	Expect(t.Misses()).To(ContainElement("get pods/demo/web -> pods/demo/web is at " + stage))
	t.End()
	Eventually(row).Should(MatchRegexp(`1/1 +Running`))
},
	Entry(nil, "unscheduled", "Pending", "Unschedulable "),
	Entry(nil, "pulling", "Init:0/2", "ContainersNotInitialized ContainersNotReady ContainersNotReady PodInitializing PodInitializing"),
	Entry(nil, "init/unpack", "Init:1/2", "ContainersNotInitialized ContainersNotReady ContainersNotReady Completed"))
