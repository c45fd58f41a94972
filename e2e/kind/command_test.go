//go:build kind

package kind_test

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/tardy/tardy/e2e/internal/incidents"
	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/spec"
)

func start(args ...string) *gexec.Session {
	GinkgoHelper()
	session, err := gexec.Start(exec.Command("bin/tardy", args...), GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Interrupt().Wait() })
	return session
}

func onKind(args ...string) *gexec.Session { return commandOnKind("run", args...) }

func commandOnKind(command string, args ...string) *gexec.Session {
	return start(append([]string{command, "--cluster", "kind", "--seed", "1", "--out", out, "--kind-config", "e2e/kind/testdata/kind.yaml",
		"--kind-image", os.Getenv("TARDY_KIND_IMAGE"), "--time-scale", cmp.Or(os.Getenv("TARDY_TIME_SCALE"), "1")}, args...)...)
}

func commandSpecs() {
	BeforeEach(func() {
		prepare()
		before := containers(Default)
		DeferCleanup(func() { Expect(containers(Default)).To(Equal(before)) })
	})

	trials := func(session *gexec.Session) []harness.Trial {
		GinkgoHelper()
		var result harness.Result
		Expect(json.Unmarshal(session.Wait().Out.Contents(), &result)).To(Succeed())
		Expect(result.Trials).To(HaveLen(result.Planned))
		return result.Trials
	}

	It("passes the fixed builds, as local programs and as pods, on a cluster that has a config, is cleaned and is kept", Label("fixed"), func() {
		DeferCleanup(func() {
			Expect(exec.Command("bin/tardy", "clean").Output()).To(ContainSubstring("removed the kind cluster"))
		})
		session := onKind("--json", "--keep", "e2e/kind/testdata/leftovers.yaml",
			"scenarios/kind/killed-pod.yaml", "scenarios/incidents", "scenarios/examples", "scenarios/kind")
		all := trials(session)
		Expect(all).To(HaveEach(spec.Pass()))
		Expect([]harness.Trial{all[2], all[len(all)-1]}).To(HaveEach(spec.RestartAsExpected("syncer")))
		export := regexp.MustCompile(`export KUBECONFIG=\S+`).Find(session.Err.Contents())
		Expect(shell(Default, string(export)+"; kubectl get nodes --selector from=config --output name")).To(HavePrefix("node/tardy-"))
	})

	It("catches the flawed builds by the same judges as the embedded cluster, and saves the nodes' logs", Label("flawed"), func() {
		for _, t := range trials(onKind("--json", "--set", "build=flawed", "scenarios/kind/5-late-target-namespace-in-a-pod.yaml", "scenarios/incidents")) {
			Expect(incidents.JudgesOf(t)).To(Equal(incidents.CaughtBy[strings.TrimSuffix(t.Scenario, "-in-a-pod")]), t.Story())
			Expect(os.ReadDir(filepath.Join(out, t.Dir, "nodes"))).NotTo(BeEmpty())
		}
	})

	It("deletes the cluster when it is interrupted while that starts", Label("cleanup"), func() {
		session := onKind("scenarios/examples/late-namespace.yaml")
		Eventually(session.Err).Should(gbytes.Say("Writing configuration"))
		Expect(session.Interrupt().Wait()).To(gexec.Exit(130))
	})

	It("leaves the cluster of a killed run to tardy clean", Label("cleanup"), func() {
		session := onKind("scenarios/examples/late-namespace.yaml")
		Eventually(session.Err).Should(gbytes.Say("Writing configuration"))
		session.Kill().Wait()
		Expect(start("clean").Wait().Out).To(gbytes.Say("removed the kind cluster tardy-"))
	})
}

func exploreSpecs() {
	It("finds the example chart's race", func() {
		session := commandOnKind("explore", "--json", "--set", "build=flawed", "--faults", "late", "--only", "configmaps/default/blog", "--lives", "install", "--quick",
			"--budget", cmp.Or(os.Getenv("BUDGET"), "10m"), "e2e/kind/testdata/example-clean.yaml")
		var result harness.Result
		Expect(json.Unmarshal(session.Wait().Out.Contents(), &result)).To(Succeed())
		Expect(session).To(gexec.Exit(1))
		Expect(result.Exploration.Flaws).To(HaveLen(1))
		Expect(idsOf(result.Exploration.Flaws[0].Trial)).To(Equal(exampleRace))
	})
}
