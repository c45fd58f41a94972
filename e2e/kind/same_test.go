//go:build kind

package kind_test

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/crane"
	imagev1 "github.com/google/go-containerregistry/pkg/v1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/scenario"
	"github.com/tardy/tardy/harness/spec"
	"github.com/tardy/tardy/internal/imagetest"
)

const exampleRace = "same-end-c72f4439"

// findings holds the ids of what each scenario gives on any cluster. One that has the variable build gives those when it
// is flawed, and passes when it is fixed.
var findings = []struct{ file, label, ids string }{
	{"e2e/kind/testdata/example.yaml", "example", exampleRace},
	{"scenarios/incidents/2a-late-service-ca.yaml", "incidents", "converges-fb2b2e2b explains-d2e0b103"},
	{"scenarios/incidents/2b-all-configs-late.yaml", "incidents", "explains-201019b1"},
	{"scenarios/incidents/2b-first-config-late.yaml", "incidents", "converges-3e11190d explains-201019b1"},
	{"scenarios/incidents/5-late-target-namespace.yaml", "incidents", "converges-560a745b converges-6bca9e0c converges-cb5b39bf"},
	{"scenarios/incidents/5-stale-certificate.yaml", "incidents", "converges-08af58f0"},
	{"scenarios/pods/2-init-container.yaml", "incidents-in-pods", "converges-2d93f5e9 restarts-260aa722"},
	{"scenarios/pods/5-certificate.yaml", "incidents-in-pods", "converges-560a745b converges-6bca9e0c converges-cb5b39bf"},
	{"scenarios/pods/late-settings.yaml", "webhook", "converges-9d7f34ef"},
	{"e2e/kind/testdata/gates.yaml", "one-build", ""},
	{"e2e/kind/testdata/probed.yaml", "one-build", "restarts-bc8c734b"},
}

// shellArchive is an image with a few of this machine's tools, which stands in for host.
const shellArchive = "bin/static/shell.tar"

func saveShell() {
	entries, err := imagetest.Programs("/bin/sh", "/bin/sleep", "/bin/cp")
	Expect(err).NotTo(HaveOccurred())
	built, err := imagetest.Build(imagev1.Config{}, entries)
	Expect(err).NotTo(HaveOccurred())
	Expect(crane.Save(built, "tardy.invalid/shell", shellArchive)).To(Succeed())
}

// sameSpecs holds a type of cluster to the table.
func sameSpecs(clusterType string) {
	BeforeEach(saveShell)
	for _, row := range findings {
		builds := []string{"flawed", "fixed"}
		if row.label == "one-build" {
			builds = []string{""}
		}
		for _, build := range builds {
			It(strings.TrimSpace(filepath.Base(row.file)+" "+build), Label(row.label), func(ctx SpecContext) {
				t := runOn(ctx, clusterType, row.file, build)
				GinkgoWriter.Println(t.Story())
				if build == "fixed" || row.ids == "" {
					Expect(t).To(spec.Pass())
					return
				}
				Expect(t.Verdict).To(Equal(harness.Fail))
				Expect(idsOf(t)).To(Equal(row.ids))
			})
		}
	}
}

func runOn(ctx SpecContext, clusterType, file, build string) harness.Trial {
	GinkgoHelper()
	var set map[string]string
	if build != "" {
		set = map[string]string{"build": build}
	}
	all, err := scenario.Load(file, set)
	Expect(err).NotTo(HaveOccurred())
	archive, err := filepath.Abs(shellArchive)
	Expect(err).NotTo(HaveOccurred())
	for name, image := range all[0].Images {
		if image.Host {
			all[0].Images[name] = scenario.Image{Archive: archive}
		}
	}
	return spec.Run(ctx, *all[0], spec.On(clusterType))
}

func idsOf(t harness.Trial) string {
	var ids []string
	for _, finding := range t.Findings {
		ids = append(ids, finding.ID)
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}
