package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/scenario"
	"github.com/tardy/tardy/harness/spec"
)

// race is one of scenarios/upstream on one version of its program, and the judges that must fail it.
type race struct {
	scenario, program, version string
	judges                     []string
	slow                       bool
}

var races = []race{
	{"pod-before-default-account", "kubectl", "1.34.3", []string{"converges"}, false},
	{"object-before-crd-is-served", "kubectl", "1.34.3", []string{"converges"}, false},
	{"wait-by-name", "kubectl", "1.34.3", []string{"converges"}, false},
	{"wait-by-selector", "kubectl", "1.34.3", []string{"converges", "explains"}, false},
	{"wait-for-create-first", "kubectl", "1.34.3", nil, false},
	{"namespace-stays-terminating", "kubernetes", "1.34.3", []string{"converges"}, true},
	{"api-resources", "kubectl", "1.24.3", []string{"converges"}, false},
	{"api-resources", "kubectl", "1.31.4", nil, true},
	{"api-resources", "kubectl", "1.34.3", nil, false},
	{"job-runs-twice", "kubernetes", "1.31.4", []string{"always"}, true},
	{"job-runs-twice", "kubernetes", "1.33.4", []string{"always"}, true},
	{"job-runs-twice", "kubernetes", "1.34.3", nil, true},
	{"recreated-job-gets-no-pod", "kubernetes", "1.34.3", []string{"converges"}, true},
	{"helm-killed-while-pending", "helm", "3.9.0", []string{"converges"}, true},
	{"helm-killed-while-pending", "helm", "3.14.4", []string{"converges"}, true},
	{"helm-killed-while-pending", "helm", "4.2.0", []string{"converges"}, false},
	{"helm-beside-unserved-api", "helm", "3.9.0", nil, true},
	{"helm-beside-unserved-api", "helm", "3.14.4", nil, true},
	{"helm-beside-unserved-api", "helm", "4.2.0", nil, false},
	{"create-cannot-resume", "kubectl", "1.34.3", []string{"converges"}, false},
	{"job-pod-after-lost-reply", "kubernetes", "1.34.3", []string{"always"}, true},
	{"wait-for-create-is-vague", "kubectl", "1.34.3", []string{"explains"}, false},
}

var _ = Describe("the races in programs that others wrote", Label("upstream"), func() {
	for _, r := range races {
		name := fmt.Sprintf("%s on %s %s", r.scenario, r.program, r.version)
		It(name, func(ctx SpecContext) {
			if r.slow {
				onlyNightly()
			}
			_, err := os.Stat(filepath.Join(root, "bin", "upstream", r.program+"-"+r.version, "complete"))
			if err != nil {
				skipLoudly(name, "make upstream could not install it")
			}
			file, err := filepath.Glob(filepath.Join(root, "scenarios", "upstream", "*.yaml"))
			Expect(err).NotTo(HaveOccurred())
			file = slices.DeleteFunc(file, func(path string) bool { return !strings.Contains(read(path), "name: "+r.scenario+"\n") })
			if !*nightly {
				// These share the process's control plane.
				all, err := scenario.Load(file[0], map[string]string{r.program: r.version})
				Expect(err).NotTo(HaveOccurred())
				t := spec.Run(ctx, *all[slices.IndexFunc(all, func(s *scenario.Scenario) bool { return s.Name == r.scenario })], spec.Out(GinkgoT().TempDir()))
				Expect(t.Verdict).NotTo(Equal(harness.Inconclusive), t.Story())
				Expect(judgesOf(t)).To(ConsistOf(r.judges), t.Story())
				return
			}
			arguments := []string{file[0], "--label-filter", r.scenario, "--set", r.program + "=" + r.version}
			o := run(root, append(arguments, "--seeds", strconv.Itoa(*repeats))...)
			Expect(o.Trials).To(HaveEach(And(HaveField("Verdict", Not(Equal(harness.Inconclusive))), WithTransform(judgesOf, ConsistOf(r.judges)))))
			Expect(run(root, append(arguments, "--no-faults")...).Trials).To(HaveExactElements(spec.Pass()))
			fmt.Printf("%s: %v in all %d trials\n", name, r.judges, *repeats)
		})
	}
})
