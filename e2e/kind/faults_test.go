//go:build kind

package kind_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/scenario"
	"github.com/tardy/tardy/harness/spec"
)

func load(path string) scenario.Scenario {
	GinkgoHelper()
	all, err := scenario.Load(path, nil)
	Expect(err).NotTo(HaveOccurred())
	all[0].Cluster.Type = scenario.KindCluster
	return *all[0]
}

// inPods has each operator run as the workload that it replaces.
func inPods(s scenario.Scenario, image string) scenario.Scenario {
	s.Name += "-in-pods"
	s.Cluster.Images = []string{image}
	for i, local := range s.Operators {
		s.Operators[i] = scenario.Operator{Name: local.Name, Workload: local.Replaces, Serves: local.Serves}
		for j := range local.Serves {
			local.Serves[j].Port = "8443"
		}
	}
	return s
}

// faultSpecs go through the table of faults by cluster. A fault that did not fire would make its trial inconclusive.
func faultSpecs() {
	BeforeEach(func() { prepare() })

	Describe("faults in one program", func() {
		const file = "e2e/testdata/faults/requests.yaml"
		asOnEmbedded := And(spec.Pass(), spec.Explain("namespaces/apiserver"), spec.RestartAsExpected("syncer"))
		It("reach a local one", func(ctx SpecContext) { Expect(spec.Run(ctx, load(file))).To(asOnEmbedded) })
		It("reach a pod", func(ctx SpecContext) { Expect(spec.Run(ctx, inPods(load(file), syncerImage))).To(asOnEmbedded) })
	})

	Describe("faults in a backend", func() {
		const file = "e2e/testdata/faults/backends.yaml"
		It("reach a local one", func(ctx SpecContext) { Expect(spec.Run(ctx, load(file))).To(spec.Pass()) })
		It("reach a pod", func(ctx SpecContext) {
			Expect(spec.Run(ctx, inPods(load(file), "../../../"+backendsArchive))).To(spec.Pass())
		})
	})

	It("has late objects block a pod's real mounts", func(ctx SpecContext) {
		t := spec.Run(ctx, load("e2e/kind/testdata/blocked.yaml"))
		Expect(t).To(spec.Pass())
		Expect(os.ReadFile(filepath.Join(t.Dir, "trace.jsonl"))).To(And(
			MatchRegexp(`FailedMount: .*configmap \\"kube-root-ca.crt\\" not found`), MatchRegexp(`FailedMount: .*secret \\"cert\\" not found`)))
	})

	It("finds a pod that crashes, and quotes its log", func(ctx SpecContext) {
		t := spec.Run(ctx, load("e2e/kind/testdata/crashing.yaml"))
		Expect(t.Findings).To(ConsistOf(And(HaveField("Judge", "restarts"), HaveField("Message", ContainSubstring("unknown command")))), t.Story())
	})
}
