package plan_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

func TestPlan(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "plan")
}

func load(path string) *scenario.Scenario {
	GinkgoHelper()
	scenarios, err := scenario.Load(path, nil)
	Expect(err).NotTo(HaveOccurred())
	return scenarios[0]
}

func draw(s *scenario.Scenario, seed int64) *plan.Plan {
	GinkgoHelper()
	p, err := plan.Draw(s, seed)
	Expect(err).NotTo(HaveOccurred())
	return p
}

var _ = Describe("a plan", func() {
	const sample, golden = "testdata/scenario-v1.yaml", "testdata/plan-v1.yaml"

	It("is the same for the same scenario and seed, byte for byte", func() {
		want, err := os.ReadFile(golden)
		Expect(err).NotTo(HaveOccurred())
		Expect(draw(load(sample), 7).YAML()).To(WithTransform(func(got []byte) string { return string(got) }, Equal(string(want))))
	})

	It("is a scenario with nothing left to draw", func() {
		want := draw(load(sample), 7)
		for seed := range int64(5) {
			got := draw(load(golden), seed)
			got.Seed = want.Seed
			Expect(got.YAML()).To(Equal(must(want.YAML())))
		}
	})

	It("draws within each range, covers it, and is not moved by other faults", func() {
		s := load(sample)
		more := load(sample)
		more.Faults = append([]scenario.Fault{{Late: &scenario.Target{Object: "cm/demo/extra"}}}, more.Faults...)
		counts := map[int]bool{}
		orders := map[string]bool{}
		for seed := range int64(300) {
			p := draw(s, seed)
			Expect(draw(more, seed).Faults[1:]).To(Equal(p.Faults))
			until := p.Faults[0].Until
			Expect(until.Then.Min).To(And(Equal(until.Then.Max), BeNumerically("~", time.Second, time.Second)))
			counts[until.Missed.Min] = true
			orders[p.Faults[2].String()] = true
		}
		Expect(counts).To(Equal(map[int]bool{1: true, 2: true, 3: true}))
		Expect(orders).To(HaveLen(24))
	})

	It("finds its folder from another checkout", func() {
		checkout := func() string {
			root, err := filepath.EvalSymlinks(GinkgoT().TempDir())
			Expect(errors.Join(err, os.Mkdir(root+"/.git", 0o755), os.Mkdir(root+"/tests", 0o755))).To(Succeed())
			return root
		}
		first := checkout()
		second := checkout()
		elsewhere := GinkgoT().TempDir() + "/plan.yaml"
		Expect(os.WriteFile(first+"/tests/s.yaml", []byte("{apiVersion: tardy/v1, kind: Scenario, name: s, steps: [{run: x}]}"), 0o644)).To(Succeed())
		Expect(os.WriteFile(elsewhere, must(draw(load(first+"/tests/s.yaml"), 1).YAML()), 0o644)).To(Succeed())
		GinkgoT().Chdir(second)
		Expect(draw(load(elsewhere), 1).Folder).To(Equal(second + "/tests"))
	})
})

func must(data []byte, err error) []byte {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return data
}
