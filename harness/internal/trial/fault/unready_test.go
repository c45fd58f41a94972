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
})
