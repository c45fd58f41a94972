package e2e_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/tardy/tardy/harness"
)

// kept names a folder of results that outlasts the suite, since a night's findings need looking into.
func kept() string {
	return filepath.Join(root, "tardy-out", "nightly", regexp.MustCompile(`[^\w.]+`).ReplaceAllString(CurrentSpecReport().LeafNodeText, "-"))
}

// rediscover explores a scenario until it has printed a finding, confirmed and shrunk, whose text begins by matching the pattern.
func rediscover(file, pattern string, args ...string) {
	began := time.Now()
	session := start(command(root, append([]string{"explore", "scenarios/" + file + ".yaml", "--budget", "9m", "--out", kept()}, args...)...))
	wanted := regexp.MustCompile(`(?m)^FAIL \S+  ` + pattern + `.*`)
	Eventually(func() bool { return wanted.Match(session.Out.Contents()) || session.ExitCode() >= 0 }, 2*patience, 100*time.Millisecond).Should(BeTrue())
	took := time.Since(began).Round(time.Second)
	Eventually(session.Interrupt()).Should(gexec.Exit())
	Expect(string(session.Out.Contents())).To(MatchRegexp(wanted.String()))
	fmt.Printf("%s: after %s, %s\n", file, took, wanted.Find(session.Out.Contents()))
}

// findOnly explores a scenario. Each flaw must match one of the known ones, as its faults, a colon and its findings.
func findOnly(file, filter string, known ...string) {
	o := do(root, "explore", "scenarios/"+file+".yaml", "--label-filter", filter, "--budget", *budget, "--out", kept())
	Expect(o.Exploration).NotTo(BeNil(), o.said)
	verdicts := map[harness.Verdict]int{}
	for _, t := range o.Trials {
		verdicts[t.Verdict]++
	}
	fmt.Printf("%s: %d plans, %v, %d untried, %d flaws\n", file, len(o.Trials), verdicts, len(o.Exploration.Untried), len(o.Exploration.Flaws))
	Expect(o.status).To(BeElementOf(0, 1), o.said)
	for _, flaw := range o.Exploration.Flaws {
		Expect(known).NotTo(BeEmpty(), o.said)
		Expect(fmt.Sprint(flaw.Trial.Faults, ": ", judgesOf(flaw.Trial), flaw.Trial.Findings)).To(MatchRegexp(strings.Join(known, "|")), o.said)
	}
}

var _ = Describe("exploring with no fault written", Label("nightly"), func() {
	DescribeTable("finds the flaw of", Label("incidents-flawed"), func(file, fault string) {
		rediscover("incidents/"+file, fault, "--set", "build=flawed", "--lives", "install")
	},
		EntryDescription("flawed %s%.0s"),
		Entry(nil, "1-late-client-ca", "late configmaps/demo/"),
		Entry(nil, "2a-late-service-ca", "late configmaps/demo/"),
		Entry(nil, "2b-first-config-late", "late configmaps/demo/config-1"),
		Entry(nil, "3-unserved-authorization-api", "unserved authorization.openshift.io/v1"),
		// Whatever keeps the members away shows this one flaw, and the first such plan gives the finding its title.
		Entry(nil, "4-late-member", `(late|unserved) .*(\n .*)+honest-exit  quorum exited 0 .* although members/etcd`),
		Entry(nil, "5-late-target-namespace", "late namespaces/apiserver"),
		Entry(nil, "5-stale-certificate", "rotate default/serving-cert"))

	It("counts a late member among the plans that show incident 4's one flaw", Label("incidents-flawed"), func() {
		o := do(root, "explore", "scenarios/incidents/4-late-member.yaml", "--set", "build=flawed", "--faults", "late", "--clock", "real", "--out", kept())
		Expect(o.status).To(Equal(1), o.said)
		Expect(o.Exploration.Flaws).To(ConsistOf(HaveField("Plans", ContainElement(HavePrefix("late members/etcd/")))), o.said)
	})

	DescribeTable("finds nothing in", Label("incidents-fixed"), func(file string) { findOnly("incidents/"+file, "") },
		EntryDescription("fixed %s"),
		Entry(nil, "1-late-client-ca"), Entry(nil, "2a-late-service-ca"), Entry(nil, "2b-first-config-late"),
		Entry(nil, "3-unserved-authorization-api"), Entry(nil, "4-late-member"),
		Entry(nil, "5-late-target-namespace"), Entry(nil, "5-stale-certificate"))

	DescribeTable("finds", Label("races"), func(file, name, set, fault string) {
		rediscover("upstream/"+file, fault, "--label-filter", name, "--set", set, "--lives", "install")
	},
		EntryDescription("race %s%.0s%.0s%.0s"),
		Entry(nil, "1-pod-before-default-account", "", "kubectl=1.34.3", "late serviceaccounts/fresh/default"),
		Entry(nil, "2-object-before-crd-is-served", "", "kubectl=1.34.3", "unserved crd/widgets.example.com"),
		Entry(nil, "3-wait-for-a-late-pod", "wait-by-name", "kubectl=1.34.3", "late pods/default/web"),
		Entry(nil, "4-namespace-stays-terminating", "", "kubernetes=1.34.3", "unserved metrics.k8s.io/v1beta1"),
		Entry(nil, "5-api-resources", "", "kubectl=1.24.3", "unserved metrics.k8s.io/v1beta1"),
		Entry(nil, "6-job-runs-twice", "", "kubernetes=1.33.4", `(stale watch|rewind) jobs.*(\n .*)+create pods, accepted: count is 2`),
		Entry(nil, "7-helm-killed-while-pending", "", "helm=4.2.0", `kill after .*(\n .*)+another\s+operation`))

	DescribeTable("finds only what is known in", Label("real"), func(file, name string, known ...string) { findOnly("upstream/"+file, name, known...) },
		Entry("kubectl create", "1-pod-before-default-account", "", `^late serviceaccounts/fresh/default.* is forbidden`, `^kill after create .* already exists`),
		Entry("kubectl apply", "2-object-before-crd-is-served", "", `^unserved crd/widgets.example.com.*"ensure CRDs are installed first`),
		Entry("kubectl wait", "3-wait-for-a-late-pod", "wait-for-create-first", `^late pods/default/web for good: .explains..*timed out waiting for the condition`,
			// Had it named the pod, it would be excused for giving up before a long fault ends. Shrinking varies that length.
			`^late pods/default/web for (\d\d|\dm|1h)\S*: .converges explains..*timed out waiting for the condition`),
		Entry("kubectl api-resources", "5-api-resources", ""),
		Entry("the Job controller", "6-job-runs-twice", "", `^lose create pods.* and stale watch pods.*: .always`),
		Entry("helm", "explore/helm-wait-and-hooks", "", `^kill after .* another operation .* is in progress`),
		Entry("the workload controllers", "explore/workload-controllers", ""),
		Entry("KubeRay", "explore/kuberay", ""),
		Entry("the Python client", "explore/python-client", ""))
})
