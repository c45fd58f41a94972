package e2e_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = describeVerdicts("a test step",
	verdictCase{"fails by its exit status", "steps: [{test: kubectl get cm missing}]", "fail test-fails", `step-1 fails: .*"missing" not found`},
	verdictCase{"gets no fault in its own requests", `
steps: [{test: kubectl create cm a}]
faults: [{reject: {verb: create, resource: cm}}, {late: cm/default/a, until: {step: step-1}}]
expect: [{object: cm/default/a}]`, "inconclusive / never-missed", `no program ran into the fault "reject`},
	verdictCase{"meets the world's faults", `
steps: [{test: kubectl create ns a && kubectl run p -n a --image x}]
faults: [{late: sa/a/default, until: {step: step-1}}]`, "fail test-fails", `serviceaccount "default" not found`},
	verdictCase{"is stopped before its cleanup", `
steps: [{test: kubectl create cm a; kubectl delete cm a; exit 1, stopAt: {request: {verb: delete}}}]
expect: [{object: cm/default/a}]`, "pass", "is stopped, as its stopAt says"},
)

var _ = Describe("exploring with the user's own tests", Label("explore"), func() {
	It("leaves out those that fail, skip or repeat another, and runs only the one that a plan is aimed at", func() {
		dir := folder(map[string]string{"go.mod": "module suite\ngo 1.24", "a_test.go": `package suite
import ("os/exec"; "testing"; "crypto/rand"; "strings")
func startsPod(t *testing.T) {
	script := "kubectl create ns $0 && until kubectl run p -n $0 --image x; do sleep 0.5; done"
	output, err := exec.Command("sh", "-c", script, "ns-"+strings.ToLower(rand.Text())).CombinedOutput()
	if err != nil { t.Fatal(string(output)) }
}
func TestFails(t *testing.T) { t.Fatal("no Docker") }
func TestSkips(t *testing.T) { t.Skip() }
func TestPod(t *testing.T) { startsPod(t) }
func TestIdles(t *testing.T) {}
func TestIdlesToo(t *testing.T) {}`})
		needsContainers()
		o := do(dir, "explore", "--test", "go test .", "--image", "example.com/unused=/bin/true", "--faults", "late", "--quick", "--budget", "1h", "--parallel", "1")
		Expect(o.status).To(Equal(0), o.said)
		Expect(o.Exploration.Notes).To(ContainElements(
			MatchRegexp(`^the test TestFails is left out.*a_test.go:\d+: "no Docker"`), HavePrefix("the test TestSkips is left out, since it skips"),
			HavePrefix("no operator sent a request during the test TestPod"), MatchRegexp(`^the test TestIdlesToo has no plans.* as in the test TestIdles$`)))
		Expect(o.Trials).To(ConsistOf(And(HaveField("Faults", MatchRegexp(`^test TestPod: late serviceaccounts/ns-\*/default`)), HaveField("Verdict", BeEquivalentTo("pass")))), o.said)
		Expect(read(filepath.Join(o.out, o.Trials[0].Dir, "tests.log"))).To(And(ContainSubstring("PASS: TestPod"), Not(ContainSubstring("TestIdles"))))
	})

	It("lays the example's flakes at the test's door and at the operator's", Label("nightly"), func(ctx SpecContext) {
		needsContainers()
		needsSkipping(ctx)
		o := do(root, "explore", "--chart", "example/chart", "--image", "example.com/operator=go:./example", "--test", "go test -tags e2e ./example/e2e",
			"--faults", "hold,stale", "--quick", "--budget", "1h")
		Expect(o.status).To(Equal(1), o.said)
		Expect(o.Exploration.Flaws).To(ConsistOf(
			HaveField("Summary", MatchRegexp(`"TestSiteGetsDeployment" fails at site_test.go:\d+.* is the test's.* wait [\d.]+s longer`)),
			HaveField("Summary", MatchRegexp(`stale watch configmaps.*"TestTwoSites" fails.* is the operator's.*leave 1 of deployments`))), o.said)
	})
})
