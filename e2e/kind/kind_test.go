//go:build kind

// This suite needs Docker. It runs from the repository's root, after make test-kind has built what it uses.
package kind_test

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/tardy/tardy/e2e/internal/incidents"
	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/provider"
	"github.com/tardy/tardy/harness/scenario"
	"github.com/tardy/tardy/harness/spec"
)

func TestKind(t *testing.T) {
	RegisterFailHandler(Fail)
	// This only bounds a test that would otherwise hang.
	SetDefaultEventuallyTimeout(2 * time.Hour)
	SetDefaultEventuallyPollingInterval(time.Second)
	RunSpecs(t, "kind")
}

func shell(line string) string {
	GinkgoHelper()
	output, err := exec.Command("/bin/sh", "-c", line).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return string(output)
}

func containers() string {
	return shell("docker ps --all --quiet --filter label=io.x-k8s.kind.cluster")
}

func start(args ...string) *gexec.Session {
	GinkgoHelper()
	session, err := gexec.Start(exec.Command("bin/tardy", args...), GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Interrupt().Wait() })
	return session
}

func onKind(args ...string) *gexec.Session {
	return start(append([]string{"run", "--cluster", "kind", "--seed", "1", "--out", "tardy-out/kind",
		"--kind-image", os.Getenv("TARDY_KIND_IMAGE"), "--time-scale", cmp.Or(os.Getenv("TARDY_TIME_SCALE"), "1")}, args...)...)
}

var _ = BeforeSuite(func() {
	shell("tar -C bin/static -c syncer | docker import - tardy.invalid/syncer:test")
})

var _ = BeforeEach(func() {
	kubeconfig := filepath.Join(GinkgoT().TempDir(), "config")
	Expect(os.WriteFile(kubeconfig, []byte("# the user's own\n"), 0o600)).To(Succeed())
	GinkgoT().Setenv("KUBECONFIG", kubeconfig)
	DeferCleanup(func() { Expect(os.ReadFile(kubeconfig)).To(BeEquivalentTo("# the user's own\n")) })
})

var _ = Describe("tardy run --cluster kind", Label("command"), func() {
	BeforeEach(func() {
		before := containers()
		DeferCleanup(func() { Expect(containers()).To(Equal(before)) })
	})

	trials := func(session *gexec.Session) []harness.Trial {
		GinkgoHelper()
		var result harness.Result
		Expect(json.Unmarshal(session.Wait().Out.Contents(), &result)).To(Succeed())
		Expect(result.Trials).To(HaveLen(result.Planned))
		return result.Trials
	}

	It("passes the fixed builds, as local programs and as pods, on a cluster that has a config and is kept", Label("fixed"), func() {
		config := filepath.Join(GinkgoT().TempDir(), "kind.yaml")
		Expect(os.WriteFile(config, []byte("{kind: Cluster, apiVersion: kind.x-k8s.io/v1alpha4, nodes: [{labels: {from: config}}]}"), 0o644)).To(Succeed())
		DeferCleanup(func() {
			Expect(exec.Command("bin/tardy", "clean").Output()).To(ContainSubstring("removed the kind cluster"))
		})
		session := onKind("--json", "--keep", "--kind-config", config,
			"scenarios/kind/killed-pod.yaml", "scenarios/incidents", "scenarios/examples", "scenarios/kind")
		all := trials(session)
		Expect(all).To(HaveEach(spec.Pass()))
		Expect([]harness.Trial{all[0], all[len(all)-1]}).To(HaveEach(spec.RestartAsExpected("syncer")))
		export := regexp.MustCompile(`export KUBECONFIG=\S+`).Find(session.Err.Contents())
		Expect(shell(string(export) + "; kubectl get nodes --selector from=config --output name")).To(HavePrefix("node/tardy-"))
	})

	It("catches the flawed builds by the same judges as the embedded cluster, and saves the nodes' logs", Label("flawed"), func() {
		for _, t := range trials(onKind("--json", "--set", "build=flawed", "scenarios/kind/5-late-target-namespace-in-a-pod.yaml", "scenarios/incidents")) {
			Expect(incidents.JudgesOf(t)).To(Equal(incidents.CaughtBy[strings.TrimSuffix(t.Scenario, "-in-a-pod")]), t.Story())
			Expect(os.ReadDir(filepath.Join("tardy-out/kind", t.Dir, "nodes"))).NotTo(BeEmpty())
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
})

var _ = It("is a provider for e2e-framework too", Label("provider"), func(ctx SpecContext) {
	before := containers()
	p := provider.New(scenario.Scenario{Cluster: scenario.Cluster{Type: scenario.KindCluster}})
	_, err := p.Create(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func(ctx SpecContext) {
		Expect(p.Destroy(ctx)).To(Succeed())
		Expect(containers()).To(Equal(before))
	})
	Expect(p.LoadImage(ctx, "tardy.invalid/syncer:test")).To(Succeed())
	Expect(shell("kubectl get nodes --output name --kubeconfig " + p.GetKubeconfig())).To(HavePrefix("node/tardy-"))
})
