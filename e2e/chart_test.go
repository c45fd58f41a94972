package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

var _ = Describe("the example chart", func() {
	BeforeEach(needsContainers)

	It("is installed by a real helm, hook Job included", func() {
		helm := filepath.Join(root, "bin", "upstream", "helm-4.2.0", "bin", "helm")
		_, err := os.Stat(helm)
		if err != nil {
			skipLoudly(CurrentSpecReport().FullText(), "make upstream installs helm")
		}
		dir := folder(map[string]string{"s.yaml": header("s") + fmt.Sprintf("images: {example.com/greeter: %q, busybox: host}\n", filepath.Join(root, "bin", "greeter")) +
			fmt.Sprintf("steps: [{run: [%q, install, greeter, %q, --wait, --set, replicas=2]}]", helm, filepath.Join(root, "scenarios", "pods", "chart"))})
		o := run(dir, "s.yaml")
		Expect(o.status).To(Equal(0), o.said)
		Expect(o.Trials[0].Timeline).To(ContainElement(HaveField("Text", "greeter-check exits 0")))
	})

	It("is refused, with its images, when nothing would run", func() {
		session := tardy(root, "explore", "--chart", "scenarios/pods/chart")
		Expect(session).To(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say("busybox:1.37, example.com/greeter:0.1.0"))
	})

	DescribeTable("is explored from the command line alone", Label("nightly"), func(build string, flaws int) {
		o := do(root, "explore", "--chart", "scenarios/pods/chart", "--image", "example.com/greeter=bin/greeter", "--image", "busybox=host",
			"--apply", "scenarios/pods/manifests/guest.yaml", "--set", "build="+build, "--seed", "1", "--budget", *budget)
		Expect(min(1, len(o.Exploration.Flaws))).To(Equal(flaws), o.said)
		for _, flaw := range o.Exploration.Flaws {
			Expect(flaw.Trial.Faults).To(ContainSubstring("configmaps/default/settings"))
		}
	}, Entry(nil, "flawed", 1), Entry(nil, "fixed", 0))
})
